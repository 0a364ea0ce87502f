# shellcheck shell=bash
source tools/scripts/instrumented.sh

targets=(json schema template configuration)
build_instrumented build-asan address,undefined,fuzzer-no-link "${targets[@]/#/fuzz_}"
for target in "${targets[@]}"; do
  corpus=build-asan/corpus/$target
  mkdir -p "$corpus"
  cp tests/cpp/fuzz/seed.json tools/sandbox/opledger.yaml "$corpus"
  # shellcheck disable=SC2016
  echo '[{"url": "http://x.example/${args.a}", "headers": {"A": "${args.a}"}, "form": {"b": ["${args}"]}}, {"a": 1}]' >"$corpus/request"
  echo "== $target"
  "build-asan/fuzz_$target" -max_total_time="${1:-60}" -timeout=20 -verbosity=0 -print_final_stats=1 \
    -artifact_prefix=build-asan/ "$corpus"
done

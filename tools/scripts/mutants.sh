# shellcheck shell=bash
# Each patch plants one bug in a copy of one source file. That copy is linked into the simulator ahead of the real
# library, and the simulator must then report a violation.

need patch
build opledger_simulate
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
commands=$(ninja -C build -t commands opledger_simulate)
link=$(tail -n 1 <<<"$commands")
survivors=0
for patch in tests/cpp/simulation/mutants/*.patch; do
  source_file=$(sed -n 's|^+++ b/||p' "$patch")
  patch --quiet --output="$scratch/mutant.cpp" "$source_file" "$patch"
  compile=$(grep -F -- "-c $PWD/$source_file" <<<"$commands")
  (cd build && eval "${compile%% -MD *} -w -o $scratch/mutant.o -c $scratch/mutant.cpp" &&
    eval "${link/ -o opledger_simulate/ $scratch/mutant.o -o $scratch/simulate}")
  status=0
  "$scratch/simulate" --seeds 2000 >"$scratch/history" || status=$?
  if [ "$status" -eq 1 ]; then
    echo "caught    $(basename "$patch" .patch): $(tail -n 2 "$scratch/history" | head -n 1)"
  else
    echo "SURVIVED  $(basename "$patch" .patch) (exit status $status)"
    survivors=$((survivors + 1))
  fi
done
echo "$survivors survived"
[ "$survivors" -eq 0 ]

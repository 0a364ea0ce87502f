# shellcheck shell=bash
source tools/scripts/packages.sh
source tools/scripts/configure.sh

# usage: build_instrumented FOLDER SANITIZERS TARGET...
build_instrumented() {
  local folder=$1 sanitizers=$2
  shift 2
  need "${build_packages[@]}" "${test_packages[@]}" clang-19 libclang-rt-19-dev llvm-19
  configure "$folder" -DOPLEDGER_TESTS=ON -DOPLEDGER_WERROR=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCMAKE_CXX_FLAGS="-gline-tables-only -fsanitize=$sanitizers -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
  ninja -C "$folder" -j "$(nproc)" "$@"
}

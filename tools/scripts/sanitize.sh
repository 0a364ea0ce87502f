# shellcheck shell=bash
source tools/scripts/instrumented.sh

build_instrumented build-asan address,undefined,fuzzer-no-link opledger_tests opledger_simulate
build-asan/opledger_tests --gtest_brief=1
build-asan/opledger_simulate --seeds 10

build_instrumented build-tsan thread opledger_thread_test
build-tsan/opledger_thread_test --gtest_brief=1

# shellcheck shell=bash
source tools/scripts/instrumented.sh

build_instrumented build-asan address,undefined,fuzzer-no-link opledger_tests opledger_simulate
# UBSan opens a pipe to check a vptr, and calls the pointer invalid when a test has left it no descriptor.
without_descriptors='*NoDescriptor*'
build-asan/opledger_tests --gtest_brief=1 --gtest_filter="-$without_descriptors"
UBSAN_OPTIONS=suppressions=<(echo 'vptr:*') build-asan/opledger_tests --gtest_brief=1 --gtest_filter="$without_descriptors"
build-asan/opledger_simulate --seeds 10

build_instrumented build-tsan thread opledger_thread_test
build-tsan/opledger_thread_test --gtest_brief=1

#!/usr/bin/env bash
# Runs the tests of a sanitized build. Reports go to files, and any fails the run, since a test that expects a tool to
# fail might not notice why it did.
#
# usage: tools/run-sanitized.sh <build folder> <jobs>
set -euo pipefail

reports=$(realpath "$1")/reports
rm -rf "$reports"
mkdir "$reports"
# The leak check of clang 14 crashes on its own guess at the thread-local blocks of a library that dlopen has loaded.
export ASAN_OPTIONS=log_path=$reports/report:handle_abort=1:intercept_tls_get_addr=0
LSAN_OPTIONS=suppressions=$(realpath "$(dirname "$0")/../tests/known-leaks.txt"):print_suppressions=0
export LSAN_OPTIONS
export UBSAN_OPTIONS=log_path=$reports/report:print_stacktrace=1
# LLVM's OpenMP is not instrumented, and tells ThreadSanitizer of its barriers through Archer.
OMP_TOOL_LIBRARIES=$(llvm-config-14 --libdir)/libarcher.so
export OMP_TOOL_LIBRARIES
export TSAN_OPTIONS=log_path=$reports/report:ignore_noninstrumented_modules=1
export KMP_BLOCKTIME=0 OPENBLAS_NUM_THREADS=1

status=0
"$(dirname "$0")/run-tests.sh" "$1" sanitized "$2" || status=$?
for report in "$reports"/*; do
  [[ -f $report ]] || continue
  cat "$report"
  status=1
done
exit "$status"

#!/usr/bin/env bash
# Runs each fuzz target for some seconds, and fails if any finds a fault. The corpus is kept from run to run.
#
# usage: tools/fuzz.sh <build folder> <seconds> [target...]
set -euo pipefail

build=$1
seconds=$2
shift 2
(($# > 0)) || set -- config xconfig model archive egs lattice arpa audio published untidy

export OPENBLAS_NUM_THREADS=1 UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=handle_abort=1
status=0
for target in "$@"; do
  folder=$build/fuzz/$target
  mkdir -p "$folder/corpus"
  if DOPPIO_FUZZ_TARGET=$target DOPPIO_FUZZ_SEEDS=$folder/corpus "$build/tests/fuzzer" "$folder/corpus" \
    -artifact_prefix="$folder/" -max_total_time="$seconds" -max_len=4096 -timeout=20 -malloc_limit_mb=256 \
    -mutate_depth=3 -entropic_scale_per_exec_time=1 -close_fd_mask=2 >"$folder/log" 2>&1; then
    echo "$target: $(grep -a DONE "$folder/log")"
  else
    tail -n 60 "$folder/log"
    echo "$target: FAILED. To see it again: DOPPIO_FUZZ_TARGET=$target $build/tests/fuzzer <the test unit above>"
    status=1
  fi
done
exit "$status"

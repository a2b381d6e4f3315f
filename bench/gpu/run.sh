#!/usr/bin/env bash
# Tests Doppio's CUDA back end on this machine's card, then times it. It needs NVIDIA's driver and cuBLAS, and cuDNN if
# Doppio was built with it; NCCL and PyTorch are used where they are installed. The output is also kept in report.txt.
#
# usage: run.sh [--tests-only | --timings-only]
#   SEQUENCES, FRAMES and REPEATS change the timed sizes, and PYTHON names the Python that has PyTorch.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
mode=${1:-}
if [[ $# -gt 1 || ! $mode =~ ^(|--tests-only|--timings-only)$ ]]; then
  echo "usage: $0 [--tests-only | --timings-only]" >&2
  exit 2
fi
sequences=${SEQUENCES:-128} frames=${FRAMES:-150} repeats=${REPEATS:-8} python=${PYTHON:-python3}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf "$here/programs.tar.gz" -C "$work"
read -r width context <"$work/network.txt"

# Our libraries are kept from Python, which has its own.
ours() {
  LD_LIBRARY_PATH=$work/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} XDG_CACHE_HOME=$work \
    OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=${OMP_NUM_THREADS:-2} OMP_WAIT_POLICY=passive "$@"
}

failed=()
# Shows a step's messages only if it fails.
quietly() {
  "$@" 2>"$work/messages" && return
  tail -n 20 "$work/messages" >&2
  return 1
}

run_tests() {
  for suite in cudamatrix chain gpu nnet3; do
    echo "== $suite-test"
    quietly ours "$work/tests/$suite-test" --on-gpu --gtest_brief=1 >"$work/output" || failed+=("$suite-test")
    grep -v -e ': Skipped$' -e '^only for the emulated GPU' -e '^$' "$work/output" || true
  done
}

time_gpu() {
  quietly ours "$work/bench/time-gpu" --sequences="$sequences" --frames="$frames" --repeats="$repeats" "$@"
}

time_steps() {
  local has_torch=true precision plain natural peer
  "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null || has_torch=false
  echo "== One training step of a TDNN-F of width $width, on $sequences x $frames frames"
  echo "| Precision | With natural gradient, ms | Plain SGD, ms | PyTorch eager, plain SGD, ms | Speed against PyTorch |"
  echo "|---|---|---|---|---|"
  for precision in fp32 tf32 bf16; do
    natural=$(time_gpu --precision=$precision step "$work/natural.config" "$context") || return
    plain=$(time_gpu --precision=$precision step "$work/plain.config" "$context") || return
    peer=
    if $has_torch; then
      peer=$(quietly "$python" "$work/torch_peer.py" train --device=cuda --precision=$precision --width="$width" \
        --sequences="$sequences" --frames="$frames" --steps=$((repeats * repeats))) || return
    fi
    awk -v p=$precision -v a="$natural" -v b="$plain" -v c="$peer" -v steps=$((repeats * repeats)) 'BEGIN {
      printf "| %s | %.2f | %.2f | ", p, 1000 * a, 1000 * b
      c /= steps
      if (c == 0) print "no PyTorch with CUDA | not measured |"
      else printf "%.2f | %.2fx and %.2fx |\n", 1000 * c, c / a, c / b
    }'
  done
}

main() {
  cat "$here/version.txt"
  ours "$work/bin/cuda-gpu-available" --print-args=false || return
  [[ $mode == --timings-only ]] || run_tests
  if [[ $mode != --tests-only ]]; then
    time_steps || failed+=("the step's timing")
    echo "== Kernels, in fp32"
    time_gpu --width="$width" kernels || failed+=("the kernels' timing")
  fi
  echo "Finished in $SECONDS s. Failed: ${failed[*]:-nothing}"
  ((${#failed[@]} == 0))
}

main 2>&1 | tee "$here/report.txt"

#!/usr/bin/env bash
# Tests Doppio's CUDA back end on this machine's card, then times it. It needs NVIDIA's driver and cuBLAS; cuDNN, NCCL,
# PyTorch and compute-sanitizer are used where they are installed. The most basic steps come first, each has a time
# limit, and one that fails does not stop the rest. The output goes to report.txt too, and the messages to logs/.
#
# usage: run.sh [step...]
#   The steps are: card kernels chain gpu nnet3 fit transcribe launches steps layers torch sanitizer.
#   MINUTES (8) limits the whole run, and each step's limit grows with it. PYTHON names the Python that has PyTorch or
#   NVIDIA's wheels. SEQUENCES, FRAMES, REPEATS and EPOCHS change the sizes.
set -uo pipefail
here=$(dirname "$(realpath "$0")")
all=(card kernels chain gpu nnet3 fit transcribe launches steps layers torch sanitizer)
for name in "$@"; do
  [[ " ${all[*]} " == *" $name "* ]] && continue
  echo "usage: $0 [step...], of: ${all[*]}" >&2
  exit 2
done
(($# > 0)) || set -- "${all[@]}"
sequences=${SEQUENCES:-128} frames=${FRAMES:-150} repeats=${REPEATS:-8} epochs=${EPOCHS:-30} minutes=${MINUTES:-8}
python=${PYTHON:-python3}

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
tar -xzf "$here/programs.tar.gz" -C "$work" && mkdir -p "$here/logs" && cd "$work" || exit
read -r width context lstm_context <network.txt

# Runs a program until the step's time is up.
limited() {
  ((step_end > SECONDS)) || return 124
  timeout --kill-after=2 $((step_end - SECONDS)) "$@"
}

# Our libraries are kept from PyTorch, which has its own.
ours() {
  limited env LD_LIBRARY_PATH="$work/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" XDG_CACHE_HOME="$work" \
    DOPPIO_PYTHON="$python" DOPPIO_BIN="$work/bin" PATH="$work/bin:$PATH" OPENBLAS_NUM_THREADS=1 \
    OMP_NUM_THREADS="${threads:-2}" OMP_WAIT_POLICY=passive "$@"
}

time_gpu() { ours bench/time-gpu --sequences="$sequences" --frames="$frames" --repeats="$repeats" "$@"; }

suite() {
  ours "${@:2}" "tests/$1-test" --on-gpu --gtest_brief=1 | grep -v -e ': Skipped$' -e '^only for the emulated GPU' -e '^$'
}

# If the self-test fails, the same without cuDNN and without graphs shows which of them is to blame.
check_card() {
  local option
  command -v nvidia-smi >&2 && limited nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader
  ours cuda-gpu-available --print-args=false --verbose=1 2>&1 | grep -v ' runs on ' && return
  for option in --cudnn=false --cuda-graphs=false; do
    ours nnet3-compute --print-args=false "$option" small.raw ark:/dev/null ark:/dev/null 2>&1 | head -n 1 | sed "s/^/With $option: /"
  done
  return 1
}

check_kernels() { suite cudamatrix; }
check_chain() { suite chain; }
check_gpu() { suite gpu; }
check_nnet3() { suite nnet3; }

errors_of() {
  ours compute-wer --print-args=false --text --mode=present "ark:$1" "ark:$2" | awk '$1 == "%WER" { print $2 }'
}

# Rounding sends the two runs different ways, so they need only end about equally well.
check_fit() {
  local use start objective errors results=() threads
  threads=$(nproc)
  for use in no yes; do
    start=$SECONDS
    ours nnet3-fit --use-gpu=$use --num-epochs="$epochs" --precision=fp32 --conditions=0 --lexicon=prompts/lexicon.txt \
      prompts "model-$use" >&2 || return
    objective=$(awk '$1 == "epoch" && $5 == "train" { last = $6 } END { print last }' "model-$use/fit.log")
    echo -n "--use-gpu=$use: $((SECONDS - start)) s, objective $objective, "
    ours nnet3-transcribe --use-gpu=no "model-$use" prompts >"words-$use" || return
    errors=$(errors_of prompts/text "words-$use") || return
    echo "$errors% of the training words wrong"
    results+=("$objective" "$errors")
  done
  awk -v all="${results[*]}" 'BEGIN { exit !(split(all, r) == 4 && r[3] > r[1] - 0.05 && r[4] < r[2] + 5) }'
}

check_transcribe() {
  local use start errors threads
  threads=$(nproc)
  [[ -d model-no ]] || ours nnet3-fit --use-gpu=no --num-epochs="$epochs" --conditions=0 prompts model-no >&2 || return
  for use in no yes; do
    start=$(date +%s%N)
    ours nnet3-transcribe --use-gpu=$use model-no prompts >"batch-$use" || return
    echo "--use-gpu=$use: $((($(date +%s%N) - start) / 1000000)) ms, with start-up"
  done
  errors=$(errors_of batch-no batch-yes) || return
  echo "$errors% of the words differ"
  awk -v errors="$errors" 'BEGIN { exit !(errors != "" && errors <= 1) }'
}

check_launches() {
  local network counts
  echo "| Network | Mean kernels | Most kernels | Most submissions |"
  echo "|---|---|---|---|"
  for network in natural lf-mmi lstmp; do
    counts=$(time_gpu launches $network.config "$(context_of $network)") || return
    echo "| $network | ${counts// / | } |"
  done
}

context_of() { if [[ $1 == lstmp ]]; then echo "$lstm_context"; else echo "$context"; fi; }

check_steps() {
  local run network precision option seconds status=0
  echo "One training step on $sequences x $frames frames; the TDNN-F has width $width."
  echo "| Network | Precision | Option | ms |"
  echo "|---|---|---|---|"
  for run in natural,{tf32,bf16,fp32} plain,{tf32,bf16} natural,bf16,--{cuda-graphs,cudnn}=false {lf-mmi,lstmp},bf16; do
    IFS=, read -r network precision option <<<"$run"
    seconds=$(time_gpu --precision="$precision" ${option:+"$option"} step "$network.config" "$(context_of "$network")") ||
      status=$?
    [[ -n $option ]] || echo "$seconds" >"$network-$precision.seconds"
    awk -v row="| $network | $precision | $option |" -v s="$seconds" 'BEGIN { print row, s == "" ? "failed" : 1000 * s, "|" }'
  done
  return $status
}

check_layers() { time_gpu --width="$width" kernels; }

check_torch() {
  local run precision option seconds steps=$((repeats * repeats))
  limited "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' || return 77
  echo "| PyTorch, plain SGD | ms | Our speed with natural gradient, as a multiple |"
  echo "|---|---|---|"
  for run in tf32 bf16 fp32 bf16,--compile tf32,--compile; do
    IFS=, read -r precision option <<<"$run"
    seconds=$(limited "$python" torch_peer.py train --device=cuda --precision="$precision" ${option:+"$option"} \
      --width="$width" --sequences="$sequences" --frames="$frames" --steps=$steps) || return
    awk -v name="$precision $option" -v s="$seconds" -v steps=$steps -v ours="$(cat "natural-$precision.seconds")" \
      'BEGIN { printf "| %s | %.2f | %s |\n", name, 1000 * s / steps, (ours > 0 ? s / steps / ours : "not measured") }'
  done
}

check_sanitizer() {
  local tool sanitizer
  sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer) || return 77
  for tool in memcheck racecheck; do
    suite cudamatrix "$sanitizer" --tool=$tool --error-exitcode=1 || return
  done
}

# In seconds of a run of 8 minutes. The last step's share is kept for it.
declare -A limits=([card]=40 [kernels]=20 [chain]=20 [gpu]=70 [nnet3]=60 [fit]=90 [transcribe]=30 [launches]=25
  [steps]=70 [layers]=30 [torch]=200 [sanitizer]=45)

main() {
  local name start last status failed=()
  cat "$here/version.txt"
  for name in "$@"; do
    start=$SECONDS last=$((minutes * 60 - 3))
    [[ $name == sanitizer || ${*: -1} != sanitizer ]] || last=$((last - limits[sanitizer] * minutes / 8))
    step_end=$((start + limits[$name] * minutes / 8))
    ((step_end < last)) || step_end=$last
    echo "== $name"
    "check_$name" 2>"$here/logs/$name.txt"
    status=$?
    if ((status == 0)); then
      echo "Passed in $((SECONDS - start)) s"
    elif ((status == 77)); then
      echo "Skipped, since this machine lacks what it needs"
    else
      failed+=("$name")
      tail -n 8 "$here/logs/$name.txt"
      if ((SECONDS >= step_end)); then echo "FAILED: out of time after $((SECONDS - start)) s"; else echo "FAILED"; fi
    fi
  done
  echo "Finished in $SECONDS s. Failed: ${failed[*]:-nothing}"
  ((${#failed[@]} == 0))
}

main "$@" 2>&1 | tee "$here/report.txt"

#!/usr/bin/env bash
# Trains a small network for each of several variants and seeds, and prints their word error rates with the spread.
# local/study_renorm.sh and local/study_augmentation.sh call it. Finished runs are kept, so it can be interrupted.
#
# Each line of standard input is a variant, with fields separated by '|':
#   name | folder from local/study_examples.sh | make_tdnnf_xconfig.sh options | steps/nnet3/train.sh options
# The options are split as the shell would.
#
# usage: local/study.sh [options] "<data to score>..." <dir> < variants
set -euo pipefail

seeds="0 1 2"
jobs=$(nproc) # Runs at once, each on one thread.

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 2 "<data to score> <dir>"
read -ra scored <<<"$1"
root=$2
as_folders root
expect_integers jobs
read -ra seed_list <<<"$seeds"
mapfile -t variants
export OMP_NUM_THREADS=1

# split_options <array> <text>
split_options() {
  mapfile -d '' "$1" < <(xargs --no-run-if-empty printf '%s\0' <<<"$2")
  wait $!
}

run() {
  local source=$1 config_opts=$2 train_opts=$3 seed=$4 dir=$5 data pdfs config_flags train_flags
  as_folders source
  split_options config_flags "$(<"$source/config_opts") $config_opts"
  split_options train_flags "$train_opts"
  pdfs=$(tree-info --print-args=false "$source/tree" | sed -n 's/^num-pdfs //p')
  begin_update "$dir"
  steps/chain/make_tdnnf_xconfig.sh "${config_flags[@]}" 40 "$pdfs" >"$staged/network.xconfig"
  nnet3-xconfig "$staged/network.xconfig" - | nnet3-init --srand="$seed" - "$staged/0.raw"
  commit_update
  end_update
  steps/nnet3/train.sh --srand "$seed" --den-fst "$source/den.fst" --num-views 3 --num-jobs-initial 1 \
    --num-jobs-final 1 --objective-opts --leaky-hmm-coefficient=0.1 --diagnostic-interval 100 \
    --initial-effective-lrate 0.004 --final-effective-lrate 0.0006 "${train_flags[@]}" "$source/egs" "$dir"
  begin_update "$dir"
  nnet3-am-init "$source/0.trans_mdl" "$dir/final.raw" "$staged/final.mdl"
  echo 3 >"$staged/frame_subsampling_factor"
  commit_update
  end_update
  for data in "${scored[@]}"; do
    steps/decode.sh --lattice-beam 1 --scoring-opts "--filter local/wer_filter.sh" "$source/graph" "data/$data" \
      "$dir/decode_$data"
  done
  touch "$dir/done"
}

for variant in "${variants[@]}"; do
  IFS='|' read -r name source config_opts train_opts <<<"$variant"
  for seed in "${seed_list[@]}"; do
    dir=$root/$name/$seed
    [[ ! -f $dir/done ]] || continue
    while (($(jobs -rp | wc -l) >= jobs)); do wait -n || true; done
    mkdir -p "$dir"
    echo "Training $dir" >&2
    run "$source" "$config_opts" "$train_opts" "$seed" "$dir" >"$dir/run.log" 2>&1 &
  done
done
wait

# figures <sed expression> <file within a run's folder>: one figure per seed.
figures() { for seed in "${seed_list[@]}"; do sed -nE "$1" "$root/$name/$seed/$2"; done; }
mean() { awk -v form="$1" '{ sum += $1 } END { printf form, sum / NR }'; }

echo "| variant | parameters | train | valid |$(printf ' %s WER, mean (range) |' "${scored[@]}")"
for variant in "${variants[@]}"; do
  name=${variant%%|*}
  for seed in "${seed_list[@]}"; do [[ -f $root/$name/$seed/done ]] || die "a run failed; see $root/$name/$seed/run.log"; done
  row="| $name | $(figures 's/.*a network of ([0-9]+) .*/\1/p' run.log | mean %d) |"
  for subset in train valid; do
    row+=" $(figures "s/.*for 'output' is ([^ ]+) .*/\1/p" "log/compute_prob_$subset.final.log" | mean %.3f) |"
  done
  for data in "${scored[@]}"; do
    rates=$(figures 's/^%WER ([^ ]+) .*/\1/p' "decode_$data/wer" | sort -g)
    row+=$(printf ' %s (%.1f-%.1f) |' "$(mean %.1f <<<"$rates")" "$(head -n 1 <<<"$rates")" "$(tail -n 1 <<<"$rates")")
  done
  echo "$row"
done

#!/usr/bin/env bash
# Makes the flat-start chain examples that steps/nnet3/train.sh needs: one for each utterance, from features with CMVN
# and the training graphs in <tree-dir>/fsts.scp. The model gives the context. Only utterances of one length share a
# minibatch, so make <data> with utils/perturb_to_lengths.sh.
#
# usage: steps/chain/get_egs_e2e.sh [options] <model> <data> <tree-dir> <egs-dir>
set -euo pipefail

frame_subsampling_factor=3
frames_per_archive=200000 # Input frames: what one job trains on in one iteration.
num_valid_utts=20         # Held out with all their copies, evenly spaced through the data.
num_diagnostic_egs=100
num_combine_egs=200
cmvn_opts=
srand=0
nj=2
cmd=utils/run_local.sh

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
expect_arguments $# 4 "<model> <data> <tree-dir> <egs-dir>"
model=$1 data=$2 tree=$3 dir=$4

originals() {
  if [[ -f $data/utt2uniq ]]; then
    clean_lines "$data/utt2uniq"
  else
    clean_lines "$data/feats.scp" | awk '{ print $1, $1 }'
  fi
}
total=$(originals | awk '!seen[$2]++' | wc -l)
((num_valid_utts > 0 && 2 * num_valid_utts <= total)) ||
  die "--num-valid-utts is $num_valid_utts, but must be from 1 to half of the $total utterances"
((nj <= total - num_valid_utts)) || nj=$((total - num_valid_utts))
mkdir -p "$dir"
rm -f "$dir"/{cegs.*.ark,part.*.ark,train.*.scp,log/train.*.log}
echo "$cmvn_opts" >"$dir/cmvn_opts"
originals | awk -v dir="$dir" -v wanted="$num_valid_utts" -v total="$total" -v nj="$nj" '
  NR == FNR {
    if (!($2 in valid)) { n++; valid[$2] = int(n * wanted / total) > int((n - 1) * wanted / total) }
    original[$1] = $2
    next
  }
  { print > (dir (valid[original[$1]] ? "/valid.scp" : "/train." (kept++ % nj + 1) ".scp")) }' \
  - <(clean_lines "$data/feats.scp")

# Shifting the frames takes some more context than the model does.
info=$(nnet3-info --print-args=false "$model")
context() { echo $(($(sed -n "s/^$1-context: //p" <<<"$info") + frame_subsampling_factor / 2)); }
get_egs=(nnet3-chain-e2e-get-egs --num-frames=-1 --frame-subsampling-factor="$frame_subsampling_factor"
  --left-context="$(context left)" --right-context="$(context right)" "$tree/normalization.fst")
features() { echo "ark:$(with_cmvn "$data" "$dir/$1" "$cmvn_opts")"; }
graphs=("scp:$tree/fsts.scp" "$tree/0.trans_mdl")

submit "$dir/log/valid.log" "${get_egs[@]}" "$(features valid.scp)" "${graphs[@]}" ark:- \| \
  nnet3-chain-subset-egs --n="$num_diagnostic_egs" ark:- "ark:$dir/valid_diagnostic.cegs"

num_archives=$(awk -v size="$frames_per_archive" '{ sum += $2 } END { print int(sum / size) + 1 }' "$data/utt2num_frames")
parts=()
for ((archive = 1; archive <= num_archives; archive++)); do parts+=("ark:$dir/part.JOB.$archive.ark"); done
submit "JOB=1:$nj" "$dir/log/train.JOB.log" \
  "${get_egs[@]}" "$(features train.JOB.scp)" "${graphs[@]}" ark:- \| \
  nnet3-chain-copy-egs --random=true --srand="\$((JOB+$srand*$nj))" ark:- "${parts[@]}"
submit "JOB=1:$num_archives" "$dir/log/shuffle.JOB.log" \
  nnet3-chain-shuffle-egs --srand="\$((JOB+$srand))" "ark:cat ${dir@Q}/part.*.JOB.ark |" "ark:$dir/cegs.JOB.ark"
rm "$dir"/part.*.ark

submit "$dir/log/combine.log" nnet3-chain-subset-egs --n="$num_combine_egs" "ark:$dir/cegs.1.ark" "ark:$dir/combine.cegs"
submit "$dir/log/train_diagnostic.log" \
  nnet3-chain-subset-egs --n="$num_diagnostic_egs" "ark:$dir/combine.cegs" "ark:$dir/train_diagnostic.cegs"

offered=$(cat "$dir"/train.*.scp | wc -l)
dropped=$(cat "$dir"/log/train.*.log | grep -c '^WARNING (nnet3-chain-e2e-get-egs' || true)
echo "$dir: $((offered - dropped)) examples in $num_archives archives"
((dropped == 0)) || echo "$0: $dropped utterances were dropped; $dir/log/train.*.log says why" >&2

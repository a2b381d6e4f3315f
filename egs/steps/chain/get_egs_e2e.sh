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
num_shortest=0            # Above 0, only this many of the shortest utterances are trained on.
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
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 4 "<model> <data> <tree-dir> <egs-dir>"
model=$1 data=$2 tree=$3 dir=$4
as_folders data tree dir
as_files model
expect_integers frame_subsampling_factor num_valid_utts num_shortest srand nj

begin_update "$dir"
depend_on "$data"/{feats.scp,cmvn.scp,utt2num_frames} "$tree"/{fsts.scp,normalization.fst}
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
printf '%s\n' "$cmvn_opts" >"$staged/cmvn_opts"
clean_lines "$data/utt2num_frames" | sort -s -k2,2n | awk -v most="$num_shortest" 'most <= 0 || NR <= most' >"$scratch/lengths"
originals | dir=$scratch awk -v wanted="$num_valid_utts" -v total="$total" -v nj="$nj" -v most="$num_shortest" '
  FNR == 1 { file++ }
  file == 1 {
    if (!($2 in valid)) { n++; valid[$2] = int(n * wanted / total) > int((n - 1) * wanted / total) }
    original[$1] = $2
    next
  }
  file == 2 { short[$1]; next }
  valid[original[$1]] { print > (ENVIRON["dir"] "/valid.scp"); next }
  most <= 0 || $1 in short { print > (ENVIRON["dir"] "/train." (kept++ % nj + 1) ".scp") }' \
  - "$scratch/lengths" <(clean_lines "$data/feats.scp")
[[ -f $scratch/train.1.scp ]] || die "--num-shortest is $num_shortest, and all of those utterances are held out"
while [[ ! -f $scratch/train.$nj.scp ]]; do ((nj--)); done

# Shifting the frames takes some more context than the model does.
info=$(nnet3-info --print-args=false "$model")
context() { echo $(($(sed -n "s/^$1-context: //p" <<<"$info") + frame_subsampling_factor / 2)); }
get_egs=(nnet3-chain-e2e-get-egs --num-frames=-1 --frame-subsampling-factor="$frame_subsampling_factor"
  --left-context="$(context left)" --right-context="$(context right)" "$tree/normalization.fst")
features() { echo "ark:$(with_cmvn "$data" "$scratch/$1" "$cmvn_opts")"; }
graphs=("scp:$tree/fsts.scp" "$tree/0.trans_mdl")

submit "$dir/log/valid.log" "${get_egs[@]}" "$(features valid.scp)" "${graphs[@]}" ark:- \| \
  nnet3-chain-subset-egs --n="$num_diagnostic_egs" ark:- "ark:$staged/valid_diagnostic.cegs"

num_archives=$(awk -v size="$frames_per_archive" '{ sum += $2 } END { print int(sum / size) + 1 }' "$scratch/lengths")
parts=()
for ((archive = 1; archive <= num_archives; archive++)); do parts+=("ark:$scratch/part.$JOB.$archive.ark"); done
submit "$JOB=1:$nj" "$dir/log/train.$JOB.log" \
  "${get_egs[@]}" "$(features train.$JOB.scp)" "${graphs[@]}" ark:- \| \
  nnet3-chain-copy-egs --random=true --srand="\$(($JOB+$srand*$nj))" ark:- "${parts[@]}"
submit "$JOB=1:$num_archives" "$dir/log/shuffle.$JOB.log" \
  nnet3-chain-shuffle-egs --srand="\$(($JOB+$srand))" "ark:cat ${scratch@Q}/part.*.$JOB.ark |" "ark:$staged/cegs.$JOB.ark"
rm "$scratch"/part.*.ark

submit "$dir/log/combine.log" \
  nnet3-chain-subset-egs --n="$num_combine_egs" "ark:$staged/cegs.1.ark" "ark:$staged/combine.cegs"
submit "$dir/log/train_diagnostic.log" \
  nnet3-chain-subset-egs --n="$num_diagnostic_egs" "ark:$staged/combine.cegs" "ark:$staged/train_diagnostic.cegs"

outdated=() # steps/nnet3/train.sh takes archives until one is missing.
for ((archive = num_archives + 1; ; archive++)); do
  [[ -e $dir/cegs.$archive.ark ]] || break
  outdated+=("cegs.$archive.ark")
done
commit_update "${outdated[@]}"

offered=$(cat "$scratch"/train.*.scp | wc -l)
dropped=$(for ((job = 1; job <= nj; job++)); do cat "$dir/log/train.$job.log"; done |
  grep -ac '^WARNING (nnet3-chain-e2e-get-egs' || true)
echo "$dir: $((offered - dropped)) examples in $num_archives archives"
((dropped == 0)) || echo "$0: $dropped utterances were dropped; $dir/log/train.*.log says why" >&2

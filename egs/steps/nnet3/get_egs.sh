#!/usr/bin/env bash
# Makes the frame-level examples that steps/nnet3/train.sh needs, from features with CMVN and a class for each output
# frame. The model gives the context and the number of classes.
#
# usage: steps/nnet3/get_egs.sh [options] <model> <data> <alignments-rspecifier> <egs-dir>
set -euo pipefail

num_frames=8 # Chunk lengths, as nnet3-get-egs takes them.
frame_subsampling_factor=1
num_archives=2
num_valid_utts=100 # Held out, evenly spaced through the data.
num_diagnostic_egs=400
num_combine_egs=1000
cmvn_opts=
srand=0
cmd=utils/run_local.sh

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 4 "<model> <data> <alignments-rspecifier> <egs-dir>"
model=$1 data=$2 alignments=$3 dir=$4
as_folders data dir
as_files model
expect_integers num_archives num_valid_utts srand

begin_update "$dir"
depend_on "$data"/{feats.scp,cmvn.scp}
use_listable_paths
total=$(clean_lines "$data/feats.scp" | wc -l)
((num_valid_utts > 0 && 2 * num_valid_utts <= total)) ||
  die "--num-valid-utts is $num_valid_utts, but must be from 1 to half of the $total utterances"
clean_lines "$data/feats.scp" | dir=$scratch awk -v wanted="$num_valid_utts" -v total="$total" '{
  print > (ENVIRON["dir"] (int(NR * wanted / total) > int((NR - 1) * wanted / total) ? "/valid.scp" : "/train.scp"))
}'
printf '%s\n' "$cmvn_opts" >"$staged/cmvn_opts"

info=$(nnet3-info --print-args=false "$model")
submit "$dir/log/labels.log" ali-to-post "$alignments" "ark,scp:$scratch/post.ark,$scratch/post.scp"
get_egs=(nnet3-get-egs --num-frames="$num_frames" --frame-subsampling-factor="$frame_subsampling_factor"
  --left-context="$(sed -n 's/^left-context: //p' <<<"$info")"
  --right-context="$(sed -n 's/^right-context: //p' <<<"$info")"
  --num-pdfs="$(sed -n 's/^output-node name=output .* dim=\([0-9]*\).*/\1/p' <<<"$info")")
features() { echo "ark:$(with_cmvn "$data" "$scratch/$1" "$cmvn_opts")"; }

submit "$dir/log/valid.log" "${get_egs[@]}" "$(features valid.scp)" "scp:$scratch/post.scp" ark:- \| \
  nnet3-subset-egs --n="$num_diagnostic_egs" ark:- "ark:$staged/valid_diagnostic.egs"

archives=()
for ((archive = 1; archive <= num_archives; archive++)); do archives+=("ark:$staged/egs.$archive.ark"); done
submit "$dir/log/train.log" "${get_egs[@]}" "$(features train.scp)" "scp:$scratch/post.scp" ark:- \| \
  nnet3-copy-egs --random=true --srand="$srand" ark:- "${archives[@]}"
submit "$JOB=1:$num_archives" "$dir/log/shuffle.$JOB.log" \
  nnet3-shuffle-egs --srand="\$(($JOB+$srand))" "ark:$staged/egs.$JOB.ark" "ark:$staged/egs.$JOB.ark"

submit "$dir/log/combine.log" \
  nnet3-subset-egs --n="$num_combine_egs" "ark:cat ${staged@Q}/egs.*.ark |" "ark:$staged/combine.egs"
submit "$dir/log/train_diagnostic.log" \
  nnet3-subset-egs --n="$num_diagnostic_egs" "ark:$staged/combine.egs" "ark:$staged/train_diagnostic.egs"

outdated=() # steps/nnet3/train.sh takes archives until one is missing.
for ((archive = num_archives + 1; ; archive++)); do
  [[ -e $dir/egs.$archive.ark ]] || break
  outdated+=("egs.$archive.ark")
done
commit_update "${outdated[@]}"
echo "$dir: $(sed -n 's/.* Wrote \([0-9]*\) examples.*/\1/p' "$dir/log/train.log") examples in $num_archives archives"

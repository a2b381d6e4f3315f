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
expect_arguments $# 4 "<model> <data> <alignments-rspecifier> <egs-dir>"
model=$1 data=$2 alignments=$3 dir=$4

total=$(clean_lines "$data/feats.scp" | wc -l)
((num_valid_utts > 0 && 2 * num_valid_utts <= total)) ||
  die "--num-valid-utts is $num_valid_utts, but must be from 1 to half of the $total utterances"
mkdir -p "$dir"
rm -f "$dir"/egs.*.ark
clean_lines "$data/feats.scp" | awk -v dir="$dir" -v wanted="$num_valid_utts" -v total="$total" '{
  print > (dir (int(NR * wanted / total) > int((NR - 1) * wanted / total) ? "/valid.scp" : "/train.scp"))
}'
echo "$cmvn_opts" >"$dir/cmvn_opts"

info=$(nnet3-info --print-args=false "$model")
submit "$dir/log/labels.log" ali-to-post "$alignments" "ark,scp:$dir/post.ark,$dir/post.scp"
get_egs=(nnet3-get-egs --num-frames="$num_frames" --frame-subsampling-factor="$frame_subsampling_factor"
  --left-context="$(sed -n 's/^left-context: //p' <<<"$info")"
  --right-context="$(sed -n 's/^right-context: //p' <<<"$info")"
  --num-pdfs="$(sed -n 's/^output-node name=output .* dim=\([0-9]*\).*/\1/p' <<<"$info")")
features() { echo "ark:$(with_cmvn "$data" "$dir/$1" "$cmvn_opts")"; }

submit "$dir/log/valid.log" "${get_egs[@]}" "$(features valid.scp)" "scp:$dir/post.scp" ark:- \| \
  nnet3-subset-egs --n="$num_diagnostic_egs" ark:- "ark:$dir/valid_diagnostic.egs"

archives=()
for ((archive = 1; archive <= num_archives; archive++)); do archives+=("ark:$dir/egs.$archive.ark"); done
submit "$dir/log/train.log" "${get_egs[@]}" "$(features train.scp)" "scp:$dir/post.scp" ark:- \| \
  nnet3-copy-egs --random=true --srand="$srand" ark:- "${archives[@]}"
submit "JOB=1:$num_archives" "$dir/log/shuffle.JOB.log" \
  nnet3-shuffle-egs --srand="\$((JOB+$srand))" "ark:$dir/egs.JOB.ark" "ark:$dir/egs.JOB.ark"

submit "$dir/log/combine.log" nnet3-subset-egs --n="$num_combine_egs" "ark:cat ${dir@Q}/egs.*.ark |" "ark:$dir/combine.egs"
submit "$dir/log/train_diagnostic.log" \
  nnet3-subset-egs --n="$num_diagnostic_egs" "ark:$dir/combine.egs" "ark:$dir/train_diagnostic.egs"
rm "$dir"/post.{ark,scp}
echo "$dir: $(sed -n 's/.* Wrote \([0-9]*\) examples.*/\1/p' "$dir/log/train.log") examples in $num_archives archives"

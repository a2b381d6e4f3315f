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
expect_arguments $# 4 "<model> <data> <alignments-rspecifier> <egs-dir>"
model=$1 data=$2 alignments=$3 dir=$4

total=$(wc -l <"$data/feats.scp")
((num_valid_utts > 0 && 2 * num_valid_utts <= total)) ||
  die "--num-valid-utts is $num_valid_utts, but must be from 1 to half of the $total utterances"
mkdir -p "$dir"
rm -f "$dir"/egs.*.ark
awk -v dir="$dir" -v wanted="$num_valid_utts" -v total="$total" '{
  print > (dir (int(NR * wanted / total) > int((NR - 1) * wanted / total) ? "/valid.scp" : "/train.scp"))
}' "$data/feats.scp"
echo "$cmvn_opts" >"$dir/cmvn_opts"

info=$(nnet3-info --print-args=false "$model")
$cmd "$dir/log/labels.log" ali-to-post "$alignments" "ark,scp:$dir/post.ark,$dir/post.scp"
get_egs=(nnet3-get-egs --num-frames="$num_frames" --frame-subsampling-factor="$frame_subsampling_factor"
  --left-context="$(sed -n 's/^left-context: //p' <<<"$info")"
  --right-context="$(sed -n 's/^right-context: //p' <<<"$info")"
  --num-pdfs="$(sed -n 's/^output-node name=output .* dim=\([0-9]*\).*/\1/p' <<<"$info")")
normalize="ark:apply-cmvn $cmvn_opts --utt2spk=ark:$data/utt2spk scp:$data/cmvn.scp"

$cmd "$dir/log/valid.log" "${get_egs[@]}" "$normalize scp:$dir/valid.scp ark:- |" "scp:$dir/post.scp" ark:- \| \
  nnet3-subset-egs --n="$num_diagnostic_egs" ark:- "ark:$dir/valid_diagnostic.egs"

archives=()
for ((archive = 1; archive <= num_archives; archive++)); do archives+=("ark:$dir/egs.$archive.ark"); done
$cmd "$dir/log/train.log" "${get_egs[@]}" "$normalize scp:$dir/train.scp ark:- |" "scp:$dir/post.scp" ark:- \| \
  nnet3-copy-egs --random=true --srand="$srand" ark:- "${archives[@]}"
$cmd "JOB=1:$num_archives" "$dir/log/shuffle.JOB.log" \
  nnet3-shuffle-egs --srand="\$((JOB+$srand))" "ark:$dir/egs.JOB.ark" "ark:$dir/egs.JOB.ark"

$cmd "$dir/log/combine.log" nnet3-subset-egs --n="$num_combine_egs" "ark:cat $dir/egs.*.ark |" "ark:$dir/combine.egs"
$cmd "$dir/log/train_diagnostic.log" \
  nnet3-subset-egs --n="$num_diagnostic_egs" "ark:$dir/combine.egs" "ark:$dir/train_diagnostic.egs"
rm "$dir"/post.{ark,scp}
echo "$dir: $(sed -n 's/.* Wrote \([0-9]*\) examples.*/\1/p' "$dir/log/train.log") examples in $num_archives archives"

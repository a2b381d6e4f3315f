#!/usr/bin/env bash
# Decodes a data directory into <decode-dir>/lat.*.ark, and runs steps/score.sh on them. The folder above
# <decode-dir> holds final.mdl, and cmvn_opts and frame_subsampling_factor if the model needs them.
#
# usage: steps/decode.sh [options] <graph> <data> <decode-dir>
set -euo pipefail

model= # The default is final.mdl.
acwt=  # The acoustic scale. The default is 1 if there is a frame_subsampling_factor, as for chain models, else 0.1.
beam=15
lattice_beam=8
max_active=7000
min_active=200
frames_per_chunk=150
decode_opts= # More flags for nnet3-latgen-faster.
scoring_opts= # For steps/score.sh.
nj=1          # Each job uses its share of the cores.
cmd=utils/run_local.sh

# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../utils/commands.sh
. utils/commands.sh
expect_arguments $# 3 "<graph> <data> <decode-dir>"
graph=$1 data=$2 dir=$3
source=$(dirname "$dir")
model=${model:-$source/final.mdl}

for file in "$model" "$graph/HCLG.fst" "$data/feats.scp" "$data/cmvn.scp"; do
  [[ -s $file ]] || die "$file is missing or empty"
done
subsampling=1 cmvn_opts=
[[ ! -f $source/cmvn_opts ]] || cmvn_opts=$(clean_lines "$source/cmvn_opts")
if [[ -f $source/frame_subsampling_factor ]]; then
  subsampling=$(clean_lines "$source/frame_subsampling_factor") acwt=${acwt:-1}
fi
acwt=${acwt:-0.1}
read -ra decode_flags <<<"$decode_opts"
read -ra scoring_flags <<<"$scoring_opts"

mkdir -p "$dir"
rm -f "$dir"/lat.*.ark "$dir"/feats.*.scp "$dir"/{hyp.txt,wer}
total=$(clean_lines "$data/feats.scp" | wc -l)
((total > 0)) || die "$data/feats.scp is empty"
((nj <= total)) || nj=$total
for ((job = 1; job <= nj; job++)); do clean_lines "$data/feats.scp" | split -n "r/$job/$nj" >"$dir/feats.$job.scp"; done
submit "JOB=1:$nj" "$dir/log/decode.JOB.log" nnet3-latgen-faster --acoustic-scale="$acwt" --beam="$beam" \
  --lattice-beam="$lattice_beam" --max-active="$max_active" --min-active="$min_active" --allow-partial=true \
  --frame-subsampling-factor="$subsampling" --frames-per-chunk="$frames_per_chunk" "${decode_flags[@]}" \
  "$model" "$graph/HCLG.fst" "ark,bg:$(with_cmvn "$data" "$dir/feats.JOB.scp" "$cmvn_opts")" "ark:$dir/lat.JOB.ark"
rm "$dir"/feats.*.scp

steps/score.sh --cmd "$cmd" --acwt "$acwt" "${scoring_flags[@]}" "$graph" "$data" "$dir"

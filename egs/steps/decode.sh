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
# shellcheck source=../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 3 "<graph> <data> <decode-dir>"
graph=$1 data=$2 dir=$3
as_folders graph data dir
as_files model
expect_integers nj
source=
parent_folder source "$dir"
model=${model:-$source/final.mdl}

expect_whole "$source"
[[ -s $model ]] || die "$model is missing or empty"
subsampling=1 cmvn_opts=
[[ ! -f $source/cmvn_opts ]] || cmvn_opts=$(clean_lines "$source/cmvn_opts")
[[ $cmvn_opts != *\|* ]] || die "$source/cmvn_opts has a '|', and commands in a model's folder are not run"
if [[ -f $source/frame_subsampling_factor ]]; then
  subsampling=$(clean_lines "$source/frame_subsampling_factor") acwt=${acwt:-1}
fi
acwt=${acwt:-0.1}
read -ra decode_flags <<<"$decode_opts"
read -ra scoring_flags <<<"$scoring_opts"

begin_update "$dir"
depend_on "$graph"/{HCLG.fst,words.txt} "$data"/{feats.scp,cmvn.scp}
total=$(clean_lines "$data/feats.scp" | wc -l)
((total > 0)) || die "$data/feats.scp is empty"
((nj <= total)) || nj=$total
for ((job = 1; job <= nj; job++)); do clean_lines "$data/feats.scp" | split -n "r/$job/$nj" >"$scratch/$job.scp"; done
submit "$JOB=1:$nj" "$dir/log/decode.$JOB.log" nnet3-latgen-faster --acoustic-scale="$acwt" --beam="$beam" \
  --lattice-beam="$lattice_beam" --max-active="$max_active" --min-active="$min_active" --allow-partial=true \
  --frame-subsampling-factor="$subsampling" --frames-per-chunk="$frames_per_chunk" "${decode_flags[@]}" \
  "$model" "$graph/HCLG.fst" "ark,bg:$(with_cmvn "$data" "$scratch/$JOB.scp" "$cmvn_opts")" "ark:$staged/lat.$JOB.ark"
echo "$nj" >"$staged/num_jobs"

if ! steps/score.sh --cmd "$cmd" --acwt "$acwt" --log-dir "$dir/log" "${scoring_flags[@]}" "$graph" "$data" "$staged" \
  >/dev/null 9>&-; then
  unscored=$(mktemp -d "$dir/unscored.XXXX")
  mv -T "$staged" "$unscored"
  die "the scoring failed; the new lattices are in $unscored, which steps/score.sh takes"
fi
rm -r "${staged:?}/$_state"
commit_update --sweep 'lat.*.ark' --sweep ref.txt wer
[[ ! -f $dir/wer ]] || echo "$dir: $(head -n 1 "$dir/wer")"

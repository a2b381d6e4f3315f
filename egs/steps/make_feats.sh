#!/usr/bin/env bash
# Computes features for the wav.scp of a data directory, cut by its segments file if it has one, and writes its feats.scp
# and utt2num_frames. The archives and logs go to <data>/feats.
#
# usage: steps/make_feats.sh [options] <data>
set -euo pipefail

type=fbank   # Or mfcc.
feat_config= # A file of options for compute-<type>-feats. The default is conf/<type>.conf.
compress=true
nj=2
cmd=utils/run_local.sh

# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../utils/commands.sh
. utils/commands.sh
expect_arguments $# 1 "<data>"
data=$1

[[ -s $data/wav.scp ]] || die "$data/wav.scp is missing or empty"
rm -rf "$data/feats" "$data/feats.scp" "$data/utt2num_frames" "$data/cmvn.scp"
mkdir -p "$data/feats"
dir=$(realpath "$data/feats")

list=$data/wav.scp audio=scp:$dir/list.JOB
[[ ! -e $data/segments ]] || list=$data/segments audio=$(with_segments "$data" "$dir/list.JOB")
total=$(clean_lines "$list" | wc -l)
((total > 0)) || die "$list is empty"
((nj <= total)) || nj=$total
clean_lines "$list" |
  awk -v dir="$dir" -v nj="$nj" -v total="$total" '{ print > (dir "/list." (int((NR - 1) * nj / total) + 1)) }'

submit "JOB=1:$nj" "$data/feats/log/make_$type.JOB.log" \
  "compute-$type-feats" --config="${feat_config:-conf/$type.conf}" "$audio" ark:- \| \
  copy-feats --compress="$compress" --write-num-frames="ark,t:$dir/frames.JOB" ark:- \
  "ark,scp:$dir/feats.JOB.ark,$dir/feats.JOB.scp"

for ((job = 1; job <= nj; job++)); do cat "$dir/frames.$job"; done >"$data/utt2num_frames"
for ((job = 1; job <= nj; job++)); do cat "$dir/feats.$job.scp"; done >"$data/feats.scp"
made=$(wc -l <"$data/feats.scp")
echo "$data: $type features for $made of $total utterances"
((made == total)) || echo "$0: $data/feats/log says why the others were skipped" >&2

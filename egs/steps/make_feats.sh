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
# shellcheck source=../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 1 "<data>"
data=$1
as_folders data
expect_integers nj

[[ -d $data ]] || die "$data is not a folder"
begin_update "$data"
[[ -s $data/wav.scp ]] || die "$data/wav.scp is missing or empty"
use_listable_paths
mkdir "$staged/feats"

list=$data/wav.scp audio=scp:$scratch/list.$JOB
[[ ! -e $data/segments ]] || list=$data/segments audio=$(with_segments "$data" "$scratch/list.$JOB")
total=$(clean_lines "$list" | wc -l)
((total > 0)) || die "$list is empty"
((nj <= total)) || nj=$total
clean_lines "$list" | list=$scratch/list awk -v nj="$nj" -v total="$total" '
  { print > (ENVIRON["list"] "." (int((NR - 1) * nj / total) + 1)) }'

submit "$JOB=1:$nj" "$data/feats/log/make_$type.$JOB.log" \
  "compute-$type-feats" --config="${feat_config:-conf/$type.conf}" "$audio" ark:- \| \
  copy-feats --compress="$compress" --write-num-frames="ark,t:$scratch/frames.$JOB" ark:- \
  "ark,scp:$staged/feats/feats.$JOB.ark,$scratch/feats.$JOB.scp"

for ((job = 1; job <= nj; job++)); do cat "$scratch/frames.$job"; done >"$staged/utt2num_frames"
for ((job = 1; job <= nj; job++)); do final_script "$scratch/feats.$job.scp"; done >"$staged/feats.scp"
commit_update --sweep 'feats/feats.*.ark' --sweep feats/cmvn.ark cmvn.scp
made=$(wc -l <"$data/feats.scp")
echo "$data: $type features for $made of $total utterances"
((made == total)) || echo "$0: $data/feats/log says why the others were skipped" >&2

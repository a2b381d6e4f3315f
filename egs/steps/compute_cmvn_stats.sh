#!/usr/bin/env bash
# Gathers each speaker's feature statistics, and writes the cmvn.scp of a data directory for apply-cmvn.
#
# usage: steps/compute_cmvn_stats.sh [options] <data>
set -euo pipefail

cmd=utils/run_local.sh

# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../utils/commands.sh
. utils/commands.sh
# shellcheck source=../utils/outputs.sh
. utils/outputs.sh
# shellcheck source=../utils/data_dir.sh
. utils/data_dir.sh
expect_arguments $# 1 "<data>"
data=$1
as_folders data

[[ -d $data ]] || die "$data is not a folder"
begin_update "$data"
depend_on "$data/feats.scp"
use_listable_paths
speakers=$data/spk2utt
if [[ ! -s $speakers ]]; then
  depend_on "$data/utt2spk"
  speakers=$staged/spk2utt
  print_spk2utt "$data/utt2spk" >"$speakers"
fi
mkdir "$staged/feats"
submit "$data/feats/log/cmvn.log" compute-cmvn-stats --spk2utt="ark:$speakers" "scp:$data/feats.scp" \
  "ark,scp:$staged/feats/cmvn.ark,$scratch/cmvn.scp"
final_script "$scratch/cmvn.scp" >"$staged/cmvn.scp"
commit_update

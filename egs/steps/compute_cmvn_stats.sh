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
expect_arguments $# 1 "<data>"
data=$1

[[ -s $data/spk2utt ]] || utils/make_spk2utt.sh "$data"
mkdir -p "$data/feats"
submit "$data/feats/log/cmvn.log" compute-cmvn-stats --spk2utt="ark:$data/spk2utt" "scp:$data/feats.scp" \
  "ark,scp:$(realpath "$data/feats")/cmvn.ark,$data/cmvn.scp"

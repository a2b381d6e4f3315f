#!/usr/bin/env bash
# Gives each recording the digit with the highest sum of log-posteriors over its frames, writes those to
# <dir>/hypotheses, and prints the mistakes and the digit error rate. A recording without an output counts as wrong.
#
# usage: local/score.sh [options] <model> <data> <dir>
set -euo pipefail

frame_subsampling_factor=1
cmvn_opts=
cmd=utils/run_local.sh

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 3 "<model> <data> <dir>"
model=$1 data=$2 dir=$3
as_folders data dir
as_files model

begin_update "$dir"
depend_on "$data"/{feats.scp,cmvn.scp}
submit "$dir/log/compute.log" nnet3-compute --use-gpu=no --frame-subsampling-factor="$frame_subsampling_factor" "$model" \
  "ark:$(with_cmvn "$data" "$data/feats.scp" "$cmvn_opts")" "ark,t:$staged/log-posteriors.txt"

awk '
  $2 == "[" { key = $1; split("", sum); next }
  { for (digit = 0; digit < 10; digit++) sum[digit] += $(digit + 1) }
  $NF == "]" {
    best = 0
    for (digit = 1; digit < 10; digit++) if (sum[digit] > sum[best]) best = digit
    print key, best
  }' "$staged/log-posteriors.txt" >"$staged/hypotheses"

name=$data awk '
  FILENAME == ARGV[1] { heard[$1] = $2; next }
  { total++ }
  !($1 in heard) || heard[$1] != $2 { wrong++; print "  " $1 " was heard as " (heard[$1] == "" ? "nothing" : heard[$1]) }
  END { printf "%s: digit error rate %.2f%% (%d of %d wrong)\n", ENVIRON["name"], 100 * wrong / total, wrong, total }
' "$staged/hypotheses" "$data/text" >"$staged/result"
commit_update
cat "$dir/result"

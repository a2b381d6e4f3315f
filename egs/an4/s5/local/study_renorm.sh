#!/usr/bin/env bash
# Compares batch normalization with three schedules of renormalization, for three kinds of minibatch. It scores the
# held-out training speakers, since it informs the defaults. Run ./run.sh --held-out true first, for the features.
#
# usage: local/study_renorm.sh [options]
set -euo pipefail
# shellcheck source=../path.sh
. ./path.sh

passes=6
seeds="0 1 2"

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
expect_numbers passes
dir=exp/study_renorm
local/study_examples.sh data/train_nodev_sp "$dir/shared"

# variant <name> <config options> <training options>: one line for each kind of minibatch.
variant() {
  local options
  options="--num-epochs $(awk "BEGIN { print $passes / 3 + 0.01 }") $3"
  echo "64_$1|$dir/shared|$2|$options --minibatch-size 64"
  echo "2-4_$1|$dir/shared|$2|$options --minibatch-size 150=2:4/300=2:3/600=2"
  echo "speaker_$1|$dir/shared|$2|$options --minibatch-size 1:64 --merge-opts --group-by=ark:$dir/utt2spk"
}

# A speaker's copies at all speeds are one group.
# shellcheck disable=SC2016
save "$dir/utt2spk" awk 'NR == FNR { speaker[$1] = $2; next } { print $1, speaker[$2] }' data/train_nodev/utt2spk \
  data/train_nodev_sp/utt2uniq
{
  variant batchnorm "--norm batchnorm" ""
  variant ramp "--norm batchrenorm" ""
  variant steps "--norm batchrenorm" "--renorm-schedule 1:0,1:0@0.15,1.2:0.4@0.15,1.2:0.4@0.45,1.6:0.8@0.45,1.6:0.8"
  variant fixed "--norm batchrenorm --norm-opts 'r-max=1 d-max=0'" ""
} | local/study.sh --seeds "$seeds" dev "$dir"

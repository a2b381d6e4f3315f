#!/usr/bin/env bash
# Compares no augmentation, SpecAugment, background noise and both, on the clean test set and on a copy with noise. The
# noise is Debian's music on hold: three pieces for training, and the other two for the test. Run ./run.sh first.
#
# usage: local/study_augmentation.sh [options]
set -euo pipefail
# shellcheck source=../path.sh
. ./path.sh

passes=6
seeds="0 1 2"

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 0 ""
dir=exp/study_augmentation
mkdir -p "$dir"

utils/unpack_packages.sh downloads/music asterisk-moh-opsound-wav
find downloads/music -name '*.wav' | sort | awk -v dir="$dir" '{ print "music" NR, $0 > (dir (NR % 2 ? "/train" : "/test") ".scp") }'

# add_noise <data> <noise list> <wav-add-noise options>: makes <data>_noisy, with features.
add_noise() {
  local data=data/$1 new=data/$1_noisy noise=$2
  shift 2
  [[ ! -s $new/cmvn.scp ]] || return 0
  mkdir -p "$new"
  cp "$data"/{text,utt2spk,spk2utt} "$new"
  [[ ! -f $data/utt2uniq ]] || cp "$data/utt2uniq" "$new"
  utils/run_local.sh "$new/add_noise.log" wav-add-noise "$@" "scp:$noise" "scp:$data/wav.scp" "ark,scp:$new/wav.ark,$new/wav.scp"
  steps/make_feats.sh "$new"
  steps/compute_cmvn_stats.sh "$new"
}
add_noise train_sp "$dir/train.scp" --probability=0.5 --min-snr=3 --max-snr=30
add_noise test "$dir/test.scp" --probability=1 --min-snr=5 --max-snr=15
local/study_examples.sh data/train_sp "$dir/clean"
local/study_examples.sh data/train_sp_noisy "$dir/noisy"

options="--num-epochs $(awk "BEGIN { print $passes / 3 + 0.01 }") --minibatch-size 150=1:32/300=1:16/600=1:8"
local/study.sh --seeds "$seeds" "test test_noisy" "$dir" <<VARIANTS
none|$dir/clean||$options
specaugment|$dir/clean|--spec-augment true|$options
noise|$dir/noisy||$options
both|$dir/noisy|--spec-augment true|$options
VARIANTS

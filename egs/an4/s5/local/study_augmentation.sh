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
# shellcheck source=../../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
expect_numbers passes
dir=exp/study_augmentation

utils/unpack_packages.sh downloads/music asterisk-moh-opsound-wav
begin_update "$dir"
find downloads/music -name '*.wav' | sort |
  awk -v dir="$staged" '{ print "music" NR, $0 > (dir (NR % 2 ? "/train" : "/test") ".scp") }'
commit_update

# add_noise <data> <noise list> <wav-add-noise options>: makes <data>_noisy, with features.
add_noise() {
  local data=data/$1 new=data/$1_noisy noise=$2
  shift 2
  [[ ! -s $new/cmvn.scp ]] || return 0
  begin_update "$new"
  use_listable_paths
  cp "$data"/{text,utt2spk,spk2utt} "$staged"
  [[ ! -f $data/utt2uniq ]] || cp "$data/utt2uniq" "$staged"
  cmd=utils/run_local.sh submit "$new/add_noise.log" \
    wav-add-noise "$@" "scp:$noise" "scp:$data/wav.scp" "ark,scp:$staged/wav.ark,$scratch/wav.scp"
  final_script "$scratch/wav.scp" >"$staged/wav.scp"
  commit_update feats.scp utt2num_frames
  end_update
  steps/make_feats.sh "$new"
  steps/compute_cmvn_stats.sh "$new"
}
add_noise train_sp "$dir/train.scp" --probability=0.5 --min-snr=3 --max-snr=30
add_noise test "$dir/test.scp" --probability=1 --min-snr=5 --max-snr=15
local/study_examples.sh data/train_sp "$dir/clean"
local/study_examples.sh data/train_sp_noisy "$dir/noisy"

training="--num-epochs $(awk "BEGIN { print $passes / 3 + 0.01 }") --minibatch-size 150=1:32/300=1:16/600=1:8"
local/study.sh --seeds "$seeds" "test test_noisy" "$dir" <<VARIANTS
none|$dir/clean||$training
specaugment|$dir/clean|--spec-augment true|$training
noise|$dir/noisy||$training
both|$dir/noisy|--spec-augment true|$training
VARIANTS

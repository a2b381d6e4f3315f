#!/usr/bin/env bash
# From audio and transcripts to a word error rate on Mini LibriSpeech, with nnet3-fit and nnet3-transcribe.
#
# usage: ./fit.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh

corpus=downloads # What this folder lacks is downloaded into it.
download_opts=   # For local/download.sh.
test=dev-clean-2 # Or "speakers", to hold four speakers out of train-clean-5 and score those.
lexicon=         # The default is LibriSpeech's.
lm=              # An ARPA model. The default is LibriSpeech's smallest trigram.
name=fit         # Of the model's folder.
fit_opts=        # More options for nnet3-fit, in its first run.
presets=         # Names in conf/, such as "long rugged". Each trains the last model further, in a folder of its own.
preset_opts=     # More options for those runs, such as --noise and --rooms.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
# shellcheck source=local/prepare_task.sh
. local/prepare_task.sh
read -ra fit_flags <<<"$fit_opts"
read -ra preset_names <<<"$presets"
read -ra preset_flags <<<"$preset_opts"
for preset in "${preset_names[@]}"; do
  [ -f "conf/$preset.conf" ] || die "--presets: there is no conf/$preset.conf"
done
dir=exp/$name

score() {
  save "$dir/hyp.txt" nnet3-transcribe "$dir" data/dev
  compute-wer --print-args=false --text ark:data/dev/text "ark:$dir/hyp.txt"
}

prepare_task
nnet3-fit --lexicon="$lexicon" --lm="$lm" "${fit_flags[@]}" data/train "$dir"
score
for preset in "${preset_names[@]}"; do
  nnet3-fit --config="conf/$preset.conf" --init="$dir" --lexicon="$lexicon" --lm="$lm" "${preset_flags[@]}" \
    data/train "$dir-$preset"
  dir+=-$preset
  score
done

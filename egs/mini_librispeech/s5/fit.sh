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
fit_opts=        # More options for nnet3-fit.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
# shellcheck source=local/prepare_task.sh
. local/prepare_task.sh
read -ra fit_flags <<<"$fit_opts"
dir=exp/$name

prepare_task
nnet3-fit --lexicon="$lexicon" --lm="$lm" "${fit_flags[@]}" data/train "$dir"
save "$dir/hyp.txt" nnet3-transcribe "$dir" data/dev
compute-wer --print-args=false --text ark:data/dev/text "ark:$dir/hyp.txt"

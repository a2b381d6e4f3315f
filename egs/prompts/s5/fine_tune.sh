#!/usr/bin/env bash
# From download to deployment: tunes a published model to the telephone prompts, teaches it a word, and exports it for
# Vosk. It scores prompts that the model has not heard, before and after.
#
# usage: ./fine_tune.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh

model= # The folder of a model. The default is to download this one:
url=https://alphacephei.com/vosk/models/vosk-model-small-en-us-0.15.zip
corpus=              # A folder with the packages unpacked. The default is to download them; see utils/unpack_packages.sh.
held_out=false       # Leave the test set alone: score a ninth of the training prompts, and train on the rest.
words=conf/words.txt # New words, as nnet3-update-graph takes them.
fit_opts=            # More options for nnet3-fit.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
read -ra fit_flags <<<"$fit_opts"
train=train test=test dir=exp/fine_tune
if $held_out; then train=train_nodev test=dev dir=exp/fine_tune_held_out; fi

if [[ -z $model ]]; then
  model=downloads/$(basename -- "$url" .zip)
  local/download_model.sh "$url" "$model"
fi
as_folders model
as_files words
[[ -n $corpus ]] ||
  utils/unpack_packages.sh downloads/prompts "asterisk-core-sounds-en asterisk-core-sounds-en-wav pocketsphinx-en-us"
local/prepare_data.sh "${corpus:-downloads/prompts}" data

nnet3-fit --overwrite --init="$model" "${fit_flags[@]}" "data/$train" "$dir/tuned"
nnet3-update-graph --words="$words" "$dir/tuned" "$dir/updated"
nnet3-export "$dir/updated" "$dir/vosk-model"

# score <name> <model>
score() {
  save "$dir/$1.txt" nnet3-transcribe --print-args=false "$2" "data/$test"
  echo "$1: $(compute-wer --print-args=false --text "ark:data/$test/text" "ark:$dir/$1.txt" | sed -n 1p)"
}
score before "$model"
score after "$dir/vosk-model"
echo "Vosk loads $PWD/$dir/vosk-model"

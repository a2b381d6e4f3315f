#!/usr/bin/env bash
# "make demo": trains a recogniser on 15 minutes of telephone prompts that Debian ships, with nnet3-fit, and transcribes
# prompts that it has not heard.
#
# usage: ./fit.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh

corpus=        # A folder with the packages unpacked. The default is to download them; see utils/unpack_packages.sh.
held_out=false # Leave the test set alone: score a ninth of the training prompts, and train on the rest.
fit_opts=      # More options for nnet3-fit.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
read -ra fit_flags <<<"$fit_opts"
train=train test=test dir=exp/model
if $held_out; then train=train_nodev test=dev dir=exp/model_held_out; fi

[[ -n $corpus ]] ||
  utils/unpack_packages.sh downloads/prompts "asterisk-core-sounds-en asterisk-core-sounds-en-wav pocketsphinx-en-us"
local/prepare_data.sh "${corpus:-downloads/prompts}" data

echo
nnet3-fit --overwrite --lexicon=data/lexicon.txt --num-epochs=30 "${fit_flags[@]}" "data/$train" "$dir"
echo
begin_update "$dir/decode_$test"
nnet3-transcribe "$dir" "data/$test" >"$staged/hyp.txt"
compute-wer --print-args=false --text "ark:data/$test/text" "ark:$staged/hyp.txt" >"$staged/wer"
commit_update
local/report.sh "data/$train" "data/$test" "$dir/decode_$test"
echo "The model and its report.html are in $PWD/$dir"

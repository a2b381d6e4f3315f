#!/usr/bin/env bash
# From audio and transcripts to a word error rate on CMU's AN4, with nnet3-fit and nnet3-transcribe.
#
# usage: ./fit.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh

corpus=        # The top folder of the corpus. The default is to find or download it; see utils/find_corpus.sh.
held_out=false # Leave the test set alone: score 12 of the training speakers, and train on the rest. For trying settings.
name=fit       # Of the model's folder.
fit_opts=      # More options for nnet3-fit.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
read -ra fit_flags <<<"$fit_opts"
train=train test=test dir=exp/$name
if $held_out; then train=train_nodev test=dev dir=exp/held_out/$name; fi

corpus=$(utils/find_corpus.sh --corpus "$corpus" an4 https://github.com/cmusphinx/an4 \
  b567d132f43304e70a2b2eca6077f22255311812)
for part in "$train" "$test"; do local/prepare_data.sh "$corpus" "$part" "data/$part"; done

nnet3-fit --lexicon="$corpus/etc/an4.dic" --lm="$corpus/etc/an4.lm" "${fit_flags[@]}" "data/$train" "$dir"
save "$dir/hyp.txt" nnet3-transcribe "$dir" "data/$test"
echo "With OH mapped to O:"
compute-wer --print-args=false --text "ark:local/wer_filter.sh <data/$test/text |" \
  "ark:local/wer_filter.sh <${dir@Q}/hyp.txt |"

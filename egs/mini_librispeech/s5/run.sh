#!/usr/bin/env bash
# Mini LibriSpeech, 5 hours of read English: a TDNN-F with batch renormalization and SpecAugment, trained by LF-MMI from
# a flat start, in stages.
#
# usage: ./run.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh
. ./cmd.sh

stage=0
corpus=downloads # What this folder lacks is downloaded into it.
download_opts=   # For local/download.sh.
test=dev-clean-2 # Or "speakers", to hold four speakers out of train-clean-5 and score those.
lexicon=         # The default is LibriSpeech's.
lm=              # An ARPA model. The default is LibriSpeech's smallest trigram.
srand=0
dim=384
bottleneck_dim=64
prefinal_dim=192
strides="1 3 3 3 3 3 3 3"
warm_up_utts=600 # The shortest, which the network first learns from.
num_epochs=2
num_jobs=1
train_opts="--muon-factor=10" # For nnet3-chain-train.
num_valid_utts=40
use_gpu=optional

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
expect_integers stage
# shellcheck source=local/prepare_task.sh
. local/prepare_task.sh
tree=exp/tree warm_up=exp/warm_up dir=exp/tdnnf

if ((stage <= 0)); then
  echo "== Stage 0: audio, lexicon and language model"
  prepare_task
  utils/perturb_to_lengths.sh --cmd "$train_cmd" data/train data/train_sp
  # Words are put in lower case, vowels lose their stress marks, and a phone for spoken noise stands for unknown words.
  # shellcheck disable=SC2016
  gzip -cdf "$lexicon" | save data/lexicon.txt \
    awk 'BEGIN { print "<unk> SPN" } { $1 = tolower($1); for (i = 2; i <= NF; i++) sub(/[0-9]$/, "", $i); print }'
  gzip -cdf "$lm" | save data/lm.arpa tr '[:upper:]' '[:lower:]'
  utils/prepare_lang.sh --cmd "$train_cmd" --oov "<unk>" data/lexicon.txt data/lang
  utils/format_lm.sh --cmd "$train_cmd" data/lang data/lm.arpa data/lang_test
fi

if ((stage <= 1)); then
  echo "== Stage 1: features"
  for data in data/train_sp data/dev; do
    steps/make_feats.sh --cmd "$train_cmd" "$data"
    steps/compute_cmvn_stats.sh --cmd "$train_cmd" "$data"
  done
fi

if ((stage <= 2)); then
  echo "== Stage 2: tree and graphs"
  steps/chain/make_tree.sh --cmd "$train_cmd" --type biphone --tie true data/train_sp data/lang "$tree"
  steps/chain/make_den.sh --cmd "$train_cmd" "$tree"
  steps/chain/make_den.sh --cmd "$train_cmd" --ngram-order 2 --from "$tree" "${tree}_bigram"
  utils/mkgraph.sh --cmd "$train_cmd" data/lang_test "$tree" "$tree/graph"
fi

train() {
  steps/chain/train_e2e.sh --cmd "$train_cmd" --srand "$srand" --use-gpu "$use_gpu" --train-opts "$train_opts" "$@"
}

# From long utterances and against a sharp denominator, a flat start never finds the alignment.
if ((stage <= 3)); then
  echo "== Stage 3: a first model, from short utterances"
  save "$warm_up/network.xconfig" \
    steps/chain/make_tdnnf_xconfig.sh --dim "$dim" --bottleneck-dim "$bottleneck_dim" --prefinal-dim "$prefinal_dim" \
    --strides "$strides" --norm batchrenorm --spec-augment true --l2-regularize 0.01 \
    "$(feat-to-dim --print-args=false scp:data/dev/feats.scp -)" \
    "$(tree-info --print-args=false "$tree/tree" | sed -n 's/^num-pdfs //p')"
  train --num-epochs 2 --num-jobs 1 --initial-effective-lrate 0.001 --final-effective-lrate 0.001 \
    --minibatch-size 300=1:12/600=1:6 --renorm-schedule 1:0,1:0 --loop-opts "--max-models-combine 1" \
    --egs-opts "--num-valid-utts $num_valid_utts --num-shortest $warm_up_utts --frames-per-archive 1000000" \
    data/train_sp "${tree}_bigram" "$warm_up"
fi

if ((stage <= 4)); then
  echo "== Stage 4: training"
  train --init "$warm_up/final.raw" --num-epochs "$num_epochs" --num-jobs "$num_jobs" \
    --initial-effective-lrate 0.002 --final-effective-lrate 0.0001 --minibatch-size 300=1:32/600=1:16/1200=1:8 \
    --renorm-schedule 1:0,1:0@0.1,1.2:0.4@0.2,1.6:0.8@0.5,1.6:0.8 --loop-opts "--diagnostic-interval 6" \
    --egs-opts "--num-valid-utts $num_valid_utts --frames-per-archive 1000000" data/train_sp "$tree" "$dir"
fi

echo "== Stage 5: decoding"
steps/decode.sh --cmd "$train_cmd" "$tree/graph" data/dev "$dir/decode_dev"

#!/usr/bin/env bash
# From audio and transcripts to a word error rate on CMU's AN4: a TDNN-F trained by LF-MMI from a flat start.
#
# usage: ./run.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh
. ./cmd.sh

stage=0
corpus=        # The top folder of the corpus. The default is to find or download it; see utils/find_corpus.sh.
held_out=false # Leave the test set alone: score 12 of the training speakers, and train on the rest. For trying settings.
name=tdnnf     # Of the model's folder.
srand=0
speeds="0.8 0.9 1.0 1.1 1.2"
tree_opts="--share-positions false --min-monophone-count 0 --min-biphone-count 120"
phone_lm_order=2
dim=256
bottleneck_dim=64
strides="3 3 3 3 3"
norm=batchnorm # Or batchrenorm.
spec_augment=false
l2_regularize=0.03
xent_regularize=0
config_opts= # More options for steps/chain/make_tdnnf_xconfig.sh.
num_epochs=3.4 # An epoch takes each of the five speeds at each of the three frame shifts.
dropout_schedule=0,0@0.1,0.4@0.3,0.4@0.7,0.1
train_opts= # More options for steps/chain/train_e2e.sh.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
expect_integers stage
read -ra tree_flags <<<"$tree_opts"
read -ra config_flags <<<"$config_opts"
read -ra train_flags <<<"$train_opts"

train=train test=test exp=exp
if $held_out; then train=train_nodev test=dev exp=exp/held_out; fi
dir=$exp/$name

if ((stage <= 0)); then
  echo "== Stage 0: audio, lexicon and language model"
  corpus=$(utils/find_corpus.sh --corpus "$corpus" an4 https://github.com/cmusphinx/an4 \
    b567d132f43304e70a2b2eca6077f22255311812)
  for part in "$train" "$test"; do local/prepare_data.sh "$corpus" "$part" "data/$part"; done
  utils/perturb_to_lengths.sh --cmd "$train_cmd" --speeds "$speeds" "data/$train" "data/${train}_sp"
  utils/prepare_lang.sh "$corpus/etc/an4.dic" data/lang
  utils/format_lm.sh data/lang "$corpus/etc/an4.lm" data/lang_test
fi

if ((stage <= 1)); then
  echo "== Stage 1: features"
  for data in "data/${train}_sp" "data/$test"; do
    steps/make_feats.sh --cmd "$train_cmd" "$data"
    steps/compute_cmvn_stats.sh --cmd "$train_cmd" "$data"
  done
fi

if ((stage <= 2)); then
  echo "== Stage 2: tree and graphs"
  steps/chain/make_tree.sh --cmd "$train_cmd" "${tree_flags[@]}" "data/${train}_sp" data/lang "$dir/tree_dir"
  local/add_word_loop.sh --cmd "$train_cmd" data/lang "$dir/tree_dir"
  steps/chain/make_den.sh --cmd "$train_cmd" --ngram-order "$phone_lm_order" "$dir/tree_dir"
  utils/mkgraph.sh --cmd "$train_cmd" data/lang_test "$dir/tree_dir" "$dir/graph"
fi

if ((stage <= 3)); then
  echo "== Stage 3: training"
  save "$dir/network.xconfig" \
    steps/chain/make_tdnnf_xconfig.sh --dim "$dim" --bottleneck-dim "$bottleneck_dim" --strides "$strides" \
    --norm "$norm" --spec-augment "$spec_augment" --l2-regularize "$l2_regularize" \
    --xent-regularize "$xent_regularize" "${config_flags[@]}" \
    "$(feat-to-dim --print-args=false "scp:data/$test/feats.scp" -)" \
    "$(tree-info --print-args=false "$dir/tree_dir/tree" | sed -n 's/^num-pdfs //p')"
  steps/chain/train_e2e.sh --cmd "$train_cmd" --srand "$srand" --num-epochs "$num_epochs" \
    --initial-effective-lrate 0.003 --final-effective-lrate 0.0003 --dropout-schedule "$dropout_schedule" \
    --xent-regularize "$xent_regularize" --loop-opts "--diagnostic-interval 10" "${train_flags[@]}" \
    "data/${train}_sp" "$dir/tree_dir" "$dir"
fi

echo "== Stage 4: decoding"
steps/decode.sh --cmd "$train_cmd" --scoring-opts "--filter local/wer_filter.sh" "$dir/graph" "data/$test" \
  "$dir/decode_$test"

#!/usr/bin/env bash
# Trains a recogniser on 15 minutes of telephone prompts that Debian ships, and transcribes prompts that it has not
# heard. The network is a TDNN-F with batch renormalization and SpecAugment, trained by LF-MMI from a flat start.
#
# usage: ./run.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh
. ./cmd.sh

stage=0
corpus=        # A folder with the packages unpacked. The default is to download them; see utils/unpack_packages.sh.
held_out=false # Leave the test set alone: score a ninth of the training prompts, and train on the rest.
srand=0
tree_opts="--type mono --share-positions false"
phone_lm_order=2
dim=256
bottleneck_dim=64
strides="3 3 3 3"
spec_augment_opts="freq-masks=2 freq-max-proportion=0.15 time-masks=2 time-max-frames=6"
renorm_schedule=1:0,1:0@0.05,1.2:0.4@0.1,1.6:0.8@0.3,1.6:0.8
num_epochs=4
minibatch_size=150=1:16/300=1:8/600=1:4/1200=1:2
initial_effective_lrate=0.002
final_effective_lrate=0.0002
acwt=0.8
word_ins_penalty=1

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
expect_integers stage
read -ra tree_flags <<<"$tree_opts"

train=train test=test dir=exp/tdnnf
if $held_out; then train=train_nodev test=dev dir=exp/tdnnf_held_out; fi

if ((stage <= 0)); then
  echo "== Stage 0: audio, lexicon and language model"
  [[ -n $corpus ]] ||
    utils/unpack_packages.sh downloads/prompts "asterisk-core-sounds-en asterisk-core-sounds-en-wav pocketsphinx-en-us"
  local/prepare_data.sh "${corpus:-downloads/prompts}" data
  utils/perturb_to_lengths.sh --cmd "$train_cmd" "data/$train" "data/${train}_sp"
  utils/prepare_lang.sh --cmd "$train_cmd" data/lexicon.txt data/lang
  begin_update "$dir"
  cmd=$train_cmd submit "$dir/log/estimate_ngram.log" \
    estimate-ngram --order=3 --vocabulary=data/lang/words.txt "ark:data/$train/text" "$staged/lm.arpa"
  commit_update
  end_update
  utils/format_lm.sh --cmd "$train_cmd" data/lang "$dir/lm.arpa" "$dir/lang"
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
  steps/chain/make_den.sh --cmd "$train_cmd" --ngram-order "$phone_lm_order" "$dir/tree_dir"
  utils/mkgraph.sh --cmd "$train_cmd" "$dir/lang" "$dir/tree_dir" "$dir/graph"
fi

if ((stage <= 3)); then
  echo "== Stage 3: training"
  save "$dir/network.xconfig" \
    steps/chain/make_tdnnf_xconfig.sh --dim "$dim" --bottleneck-dim "$bottleneck_dim" --strides "$strides" \
    --norm batchrenorm --spec-augment true --spec-augment-opts "$spec_augment_opts" --xent-regularize 0 \
    "$(feat-to-dim --print-args=false "scp:data/$test/feats.scp" -)" \
    "$(tree-info --print-args=false "$dir/tree_dir/tree" | sed -n 's/^num-pdfs //p')"
  steps/chain/train_e2e.sh --cmd "$train_cmd" --srand "$srand" --num-epochs "$num_epochs" --xent-regularize 0 \
    --minibatch-size "$minibatch_size" --renorm-schedule "$renorm_schedule" \
    --initial-effective-lrate "$initial_effective_lrate" --final-effective-lrate "$final_effective_lrate" \
    --egs-opts "--num-valid-utts 10" --loop-opts "--diagnostic-interval 3" "data/${train}_sp" "$dir/tree_dir" "$dir"
fi

echo "== Stage 4: decoding"
steps/decode.sh --cmd "$train_cmd" --acwt "$acwt" --scoring-opts "--word-ins-penalty $word_ins_penalty" \
  "$dir/graph" "data/$test" "$dir/decode_$test" >/dev/null
local/report.sh "data/$train" "data/$test" "$dir/decode_$test"

#!/usr/bin/env bash
# Recognises spoken digits: a TDNN-F with batch renormalization and SpecAugment on the Free Spoken Digit Dataset.
#
# usage: ./run.sh [options]
set -euo pipefail
cd -- "$(dirname -- "$0")"
. ./path.sh
. ./cmd.sh

stage=0
corpus=        # The top folder of the corpus. The default is to find or download it; see utils/find_corpus.sh.
held_out=false # Leave the test set alone: train on recordings 15-49 and score 5-14. Use this to try settings.
bidirectional=false # Put an LSTM in each direction on top, and train on whole recordings.
srand=0
dim=192
bottleneck_dim=48
strides= # The default is six layers of stride 3, or one under the LSTMs.
spec_augment_opts="freq-masks=2 freq-max-proportion=0.2 time-masks=2 time-max-frames=6"
renorm_schedule=1:0,1:0@0.1,1.2:0.4@0.2,1.6:0.8@0.5,1.6:0.8
num_frames=36,24,12 # Without --bidirectional.
num_epochs=20
minibatch_size=32,16
initial_effective_lrate=0.002
final_effective_lrate=0.0001

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 0 ""
expect_integers stage

if $held_out; then
  train=data/held_out/train test=data/held_out/dev dir=exp/tdnnf_held_out first_test=5 first_train=15
else
  train=data/train test=data/test dir=exp/tdnnf first_test=0 first_train=5
fi
subsampling=3
merge_opts='' lstm_cell_dim=0
if $bidirectional; then
  dir=${dir/tdnnf/blstm} strides=${strides:-3} num_frames=-1 merge_opts=--max-padding=0.3 lstm_cell_dim=96
fi
strides=${strides:-3 3 3 3 3 3}

if ((stage <= 0)); then
  echo "== Stage 0: audio"
  corpus=$(utils/find_corpus.sh --corpus "$corpus" fsdd https://github.com/Jakobovski/free-spoken-digit-dataset \
    26eb9aaf76e81b692f806f9140c2d2777410d7a1)
  local/prepare_data.sh "$corpus" "$first_train" 49 "$train"
  local/prepare_data.sh "$corpus" "$first_test" $((first_train - 1)) "$test"
fi

if ((stage <= 1)); then
  echo "== Stage 1: features"
  for data in "$train" "$test"; do
    steps/make_feats.sh --cmd "$train_cmd" "$data"
    steps/compute_cmvn_stats.sh --cmd "$train_cmd" "$data"
  done
fi

if ((stage <= 2)); then
  echo "== Stage 2: network"
  save "$dir/network.xconfig" \
    steps/chain/make_tdnnf_xconfig.sh --dim "$dim" --bottleneck-dim "$bottleneck_dim" --strides "$strides" \
    --norm batchrenorm --spec-augment true --spec-augment-opts "$spec_augment_opts" --log-softmax true \
    --lstm-cell-dim "$lstm_cell_dim" --xent-regularize 0 "$(feat-to-dim --print-args=false "scp:$train/feats.scp" -)" 10
  begin_update "$dir"
  cmd=$train_cmd submit "$dir/log/xconfig.log" nnet3-xconfig "$dir/network.xconfig" "$dir/configs"
  cmd=$train_cmd submit "$dir/log/init.log" nnet3-init --srand="$srand" "$dir/configs/final.config" "$staged/0.raw"
  commit_update
  end_update
  nnet3-info --print-args=false "$dir/0.raw" | sed -n 1,3p
fi

if ((stage <= 3)); then
  echo "== Stage 3: examples"
  # Every output frame of a recording is labelled with its digit.
  begin_update "$dir"
  join "$train/utt2num_frames" "$train/text" | awk -v step="$subsampling" '{
    printf "%s", $1; for (frame = 0; frame < $2; frame += step) printf " %s", $3; print ""
  }' >"$staged/labels.txt"
  commit_update
  end_update
  steps/nnet3/get_egs.sh --cmd "$train_cmd" --srand "$srand" --num-frames "$num_frames" --num-valid-utts 60 \
    --frame-subsampling-factor "$subsampling" "$dir/0.raw" "$train" "ark:$dir/labels.txt" "$dir/egs"
fi

if ((stage <= 4)); then
  echo "== Stage 4: training"
  steps/nnet3/train.sh --cmd "$train_cmd" --srand "$srand" --num-epochs "$num_epochs" --train-opts --use-gpu=no \
    --minibatch-size "$minibatch_size" --renorm-schedule "$renorm_schedule" --diagnostic-interval 5 \
    --initial-effective-lrate "$initial_effective_lrate" --final-effective-lrate "$final_effective_lrate" \
    --merge-opts "$merge_opts" "$dir/egs" "$dir"
fi

echo "== Stage 5: scoring"
local/score.sh --cmd "$train_cmd" --frame-subsampling-factor "$subsampling" "$dir/final.raw" "$test" "$dir/score"

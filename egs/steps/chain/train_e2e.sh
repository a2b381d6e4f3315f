#!/usr/bin/env bash
# Flat-start LF-MMI training: from <dir>/network.xconfig, such as steps/chain/make_tdnnf_xconfig.sh prints, to a folder
# that is ready for utils/mkgraph.sh and steps/decode.sh. <data> comes from utils/perturb_to_lengths.sh and has features
# and CMVN statistics; <tree-dir> comes from steps/chain/make_tree.sh and steps/chain/make_den.sh.
#
# usage: steps/chain/train_e2e.sh [options] <data> <tree-dir> <dir>
set -euo pipefail

stage=-2 # -2 initializes the network, -1 makes the examples, and from 0 it is the iteration to start from.
init=    # A network to go on from, such as another run's final.raw, in place of network.xconfig.
frame_subsampling_factor=3
xent_regularize=0.1
leaky_hmm_coefficient=0.1
num_epochs=3 # An epoch takes every example once at each frame shift.
num_jobs=2
initial_effective_lrate=0.002
final_effective_lrate=0.0002
minibatch_size=150=1:32/300=1:16/600=1:8/1200=1:4
dropout_schedule=
renorm_schedule=
egs_opts=   # More options for steps/chain/get_egs_e2e.sh.
train_opts= # More flags for nnet3-chain-train.
loop_opts=  # More options for steps/nnet3/train.sh.
use_gpu=optional
srand=0
cmd=utils/run_local.sh

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 3 "<data> <tree-dir> <dir>"
data=$1 tree=$2 dir=$3
as_folders data tree dir
as_files init
expect_integers stage
read -ra egs_flags <<<"$egs_opts"
read -ra loop_flags <<<"$loop_opts"

expect_whole "$data" "$tree"
for file in "$data"/{feats.scp,cmvn.scp,utt2num_frames} "$tree"/{tree,0.trans_mdl,fsts.scp,den.fst,normalization.fst}; do
  [[ -s $file ]] || die "$file is missing or empty"
done

if ((stage <= -2)); then
  begin_update "$dir"
  if [[ -n $init ]]; then
    depend_on "$init"
    submit "$dir/log/init.log" nnet3-copy "$init" "$staged/0.raw"
  else
    configs=$dir/configs
    if [[ $configs == *\|* ]]; then mkdir -p "$configs" && listable_path configs "$configs" "$dir"; fi
    submit "$dir/log/xconfig.log" nnet3-xconfig "$dir/network.xconfig" "$configs"
    submit "$dir/log/init.log" nnet3-init --srand="$srand" "$configs/final.config" "$staged/0.raw"
  fi
  commit_update
  end_update
  echo "$dir/0.raw: $(nnet3-info --print-args=false "$dir/0.raw" | sed -n 1,3p | paste -sd' ')"
fi

if ((stage <= -1)); then
  steps/chain/get_egs_e2e.sh --cmd "$cmd" --srand "$srand" --frame-subsampling-factor "$frame_subsampling_factor" \
    "${egs_flags[@]}" "$dir/0.raw" "$data" "$tree" "$dir/egs"
fi

steps/nnet3/train.sh --cmd "$cmd" --srand "$srand" --stage $((stage > 0 ? stage : 0)) --den-fst "$tree/den.fst" \
  --num-epochs "$num_epochs" --num-views "$frame_subsampling_factor" \
  --num-jobs-initial "$num_jobs" --num-jobs-final "$num_jobs" --minibatch-size "$minibatch_size" \
  --initial-effective-lrate "$initial_effective_lrate" --final-effective-lrate "$final_effective_lrate" \
  --dropout-schedule "$dropout_schedule" --renorm-schedule "$renorm_schedule" \
  --train-opts "--use-gpu=$use_gpu $train_opts" \
  --objective-opts "--xent-regularize=$xent_regularize --leaky-hmm-coefficient=$leaky_hmm_coefficient" \
  "${loop_flags[@]}" "$dir/egs" "$dir"

begin_update "$dir"
cp --no-preserve=mode "$tree/tree" "$dir/egs/cmvn_opts" "$staged"
echo "$frame_subsampling_factor" >"$staged/frame_subsampling_factor"
submit "$dir/log/am_init.log" nnet3-am-init "$tree/0.trans_mdl" "$dir/final.raw" "$staged/final.mdl"
commit_update

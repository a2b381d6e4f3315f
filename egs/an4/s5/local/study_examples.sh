#!/usr/bin/env bash
# Makes what the runs of a study share: tree, graphs, and examples for the short preset's network. All examples are in
# one archive, so that an iteration is one pass over the data. <data> has features.
#
# usage: local/study_examples.sh <data> <dir>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 2 "<data> <dir>"
data=$1 dir=$2
as_folders data dir
[[ ! -f $dir/egs/train_diagnostic.cegs || -e $dir/egs/INCOMPLETE ]] || exit 0

steps/chain/make_tree.sh --share-positions false --min-monophone-count 0 --min-biphone-count 250 "$data" data/lang "$dir"
local/add_word_loop.sh data/lang "$dir"
steps/chain/make_den.sh --ngram-order 2 "$dir"
utils/mkgraph.sh data/lang_test "$dir" "$dir/graph"

begin_update "$dir"
echo "--dim 128 --bottleneck-dim 32 --prefinal-dim 64 --strides '3 3 3 3' --xent-regularize 0 --l2-regularize 0.02" \
  >"$staged/config_opts"
xargs steps/chain/make_tdnnf_xconfig.sh <<<"$(<"$staged/config_opts") 40 1" | nnet3-xconfig --print-args=false - - |
  nnet3-init - "$staged/context.raw" 2>"$dir/log/init.log"
commit_update
steps/chain/get_egs_e2e.sh --frames-per-archive 100000000 "$dir/context.raw" "$data" "$dir" "$dir/egs"

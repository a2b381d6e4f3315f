#!/usr/bin/env bash
# Makes <graph>/HCLG.fst from a lang directory with G.fst, and the tree and final.mdl of a model directory. Before
# training is over, 0.trans_mdl serves as well as final.mdl for a chain model.
#
# usage: utils/mkgraph.sh [options] <lang-test> <model-dir> <graph>
set -euo pipefail

transition_scale=1
self_loop_scale=-1 # If negative, 1 for a chain model and 0.1 for others.
cmd=utils/run_local.sh

# shellcheck source=parse_options.sh
. utils/parse_options.sh
# shellcheck source=commands.sh
. utils/commands.sh
# shellcheck source=outputs.sh
. utils/outputs.sh
expect_arguments $# 3 "<lang-test> <model-dir> <graph>"
lang=$1 source=$2 dir=$3
as_folders lang source dir

begin_update "$dir"
model=$source/final.mdl
[[ -f $model || ! -f $source/0.trans_mdl ]] || model=$source/0.trans_mdl
depend_on "$lang"/{words.txt,L_disambig.fst,G.fst} "$source/tree" "$model"
phones_of() { clean_lines "$1/phones.txt" | awk '$1 !~ /^#/ { print $1, $2 }'; }
if [[ -f $source/phones.txt ]] && ! cmp -s <(phones_of "$source") <(phones_of "$lang"); then
  die "$lang/phones.txt differs from $source/phones.txt, which the model was trained with"
fi
submit "$dir/log/mkgraph.log" make-decoding-graph --transition-scale="$transition_scale" \
  --self-loop-scale="$self_loop_scale" --read-disambig-syms="$lang/phones/disambig.int" \
  --phone-symbol-table="$lang/phones.txt" --word-symbol-table="$lang/words.txt" \
  "$lang/L_disambig.fst" "$lang/G.fst" "$source/tree" "$model" "$staged/HCLG.fst"
cp --no-preserve=mode "$lang/words.txt" "$lang/phones.txt" "$staged"
commit_update
echo "$dir/HCLG.fst: $(sed -n 's/^LOG .*) Wrote a graph with \([0-9]* states and [0-9]* arcs\).*/\1/p' "$dir/log/mkgraph.log")"

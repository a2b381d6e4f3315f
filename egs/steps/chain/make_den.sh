#!/usr/bin/env bash
# Adds phone_lm.fst, den.fst and normalization.fst to a folder that has tree, 0.trans_mdl and the phone sequences
# phones.ark, as steps/chain/make_tree.sh leaves it.
#
# usage: steps/chain/make_den.sh [options] <tree-dir>
set -euo pipefail

ngram_order=4
num_extra_lm_states=2000 # More make the denominator sharper and training slower.
from=                    # Another tree folder, which is copied into <tree-dir> first, to give its tree a second graph.
cmd=utils/run_local.sh

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 1 "<tree-dir>"
dir=$1
as_folders dir
[[ -z $from ]] || as_folders from
expect_integers ngram_order

[[ -n $from || -d $dir ]] || die "$dir is not a folder"
begin_update "$dir"
if [[ -n $from ]]; then
  depend_on "$from"/{tree,0.trans_mdl,phones.ark,fsts.scp}
  cp --no-preserve=mode "$from"/{tree,0.trans_mdl,phones.ark,fsts.scp} "$staged"
fi
submit "$dir/log/phone_lm.log" chain-est-phone-lm --ngram-order="$ngram_order" \
  --no-prune-ngram-order=$((ngram_order < 3 ? ngram_order : 3)) --num-extra-lm-states="$num_extra_lm_states" \
  "ark:${from:-$dir}/phones.ark" "$staged/phone_lm.fst"
submit "$dir/log/den_fst.log" chain-make-den-fst "${from:-$dir}"/{tree,0.trans_mdl} \
  "$staged"/{phone_lm,den,normalization}.fst
commit_update
echo "$dir/den.fst: $(sed -n 's/.*denominator graph has //p' "$dir/log/den_fst.log")"

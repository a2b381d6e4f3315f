#!/usr/bin/env bash
# Makes from transcripts alone what a flat start needs: tree, 0.trans_mdl, phones.ark (a phone sequence for each
# utterance, for the phone language model) and fsts.scp (each utterance's training graph).
#
# usage: steps/chain/make_tree.sh [options] <data> <lang> <dir>
set -euo pipefail

type=biphone # Or mono.
tie=true     # Rare biphones share pdfs.
share_positions=true # A phone has the same pdfs at every position in a word.
min_biphone_count=100
min_monophone_count=20
edge_silprob=0.8
between_silprob=0.1
srand=0
cmd=utils/run_local.sh

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 3 "<data> <lang> <dir>"
data=$1 lang=$2 dir=$3
as_folders data lang dir

begin_update "$dir"
expect_whole "$data"
depend_on "$lang"/{words.txt,L.fst}
use_listable_paths
oov_flags=() tie_flags=()
[[ ! -f $lang/oov.txt ]] || oov_flags=(--oov="$(clean_lines "$lang/oov.txt")")
submit "$dir/log/text_to_ids.log" text-to-ids "${oov_flags[@]}" "$lang/words.txt" "ark:$data/text" "ark:$staged/text.ark"
missing=$(grep -c 'not in the lexicon' "$dir/log/text_to_ids.log" || true)
if ((missing > 0)); then
  sed -n '/not in the lexicon/ s/^[^ ]* [^ ]* //p' "$dir/log/text_to_ids.log" | sed -n 1,3p >&2
  echo "$0: $missing utterances have words that $lang lacks; $dir/log/text_to_ids.log lists them" >&2
fi

submit "$dir/log/ids_to_phones.log" ids-to-phones --srand="$srand" --edge-silprob="$edge_silprob" \
  --between-silprob="$between_silprob" "$lang" "ark:$staged/text.ark" "ark:$staged/phones.ark"
if $tie; then tie_flags=(--phone-sequences="ark:$staged/phones.ark"); fi
submit "$dir/log/make_tree.log" make-flat-start-tree --type="$type" --share-positions="$share_positions" \
  "${tie_flags[@]}" --min-biphone-count="$min_biphone_count" --min-monophone-count="$min_monophone_count" \
  "$lang" "$staged/tree" "$staged/0.trans_mdl"
submit "$dir/log/compile_graphs.log" compile-train-graphs --word-symbol-table="$lang/words.txt" "$staged/tree" \
  "$staged/0.trans_mdl" "$lang/L.fst" "ark:$staged/text.ark" "ark,scp:$staged/fsts.ark,$scratch/fsts.scp"
final_script "$scratch/fsts.scp" >"$staged/fsts.scp"
cp --no-preserve=mode "$lang/phones.txt" "$staged"
outdated=(phone_lm.fst den.fst normalization.fst)
if is_unchanged tree && is_unchanged 0.trans_mdl && is_unchanged phones.ark; then outdated=(); fi
commit_update "${outdated[@]}"
echo "$dir: $(tree-info --print-args=false "$dir/tree" | sed -n 's/^num-pdfs //p') pdfs," \
  "graphs for $(wc -l <"$dir/fsts.scp") of $(clean_lines "$data/text" | wc -l) utterances"

#!/usr/bin/env bash
# Copies a lang directory and adds G.fst, made from an ARPA language model, which may be gzipped.
#
# usage: utils/format_lm.sh [options] <lang> <arpa> <lang-test>
set -euo pipefail

cmd=utils/run_local.sh

# shellcheck source=parse_options.sh
. utils/parse_options.sh
# shellcheck source=commands.sh
. utils/commands.sh
# shellcheck source=outputs.sh
. utils/outputs.sh
expect_arguments $# 3 "<lang> <arpa> <lang-test>"
lang=$1 arpa=$2 dir=$3
as_folders lang dir
as_files arpa

[[ -f $arpa ]] || die "the language model $arpa is missing"
begin_update "$dir"
depend_on "$lang/words.txt"
outdated=()
if [[ ! $lang -ef $dir ]]; then
  for file in "$lang"/*; do
    [[ $file == "$lang"/log || $file == "$lang"/G.fst || $file -ef $dir ]] || cp -RL --no-preserve=mode "$file" "$staged"
  done
  outdated=(oov.txt oov.int)
fi
[[ $arpa != *.gz ]] || arpa="gunzip -c <${arpa@Q} |"
submit "$dir/log/arpa2fst.log" \
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$lang/words.txt" "$arpa" "$staged/G.fst"
commit_update "${outdated[@]}"
dropped=$(sed -n 's/^WARNING .*) \(Dropped .*\)/\1/p' "$dir/log/arpa2fst.log")
[[ -z $dropped ]] || echo "$0: $dropped; see $dir/log/arpa2fst.log" >&2

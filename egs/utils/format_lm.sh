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
expect_arguments $# 3 "<lang> <arpa> <lang-test>"
lang=$1 arpa=$2 dir=$3

[[ -f $arpa ]] || die "the language model $arpa is missing"
mkdir -p "$dir"
[[ $lang -ef $dir ]] || cp -r "$lang/." "$dir"
[[ $arpa != *.gz ]] || arpa="gunzip -c <${arpa@Q} |"
submit "$dir/log/arpa2fst.log" \
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$dir/words.txt" "$arpa" "$dir/G.fst"
dropped=$(sed -n 's/^WARNING .*) \(Dropped .*\)/\1/p' "$dir/log/arpa2fst.log")
[[ -z $dropped ]] || echo "$0: $dropped; see $dir/log/arpa2fst.log" >&2

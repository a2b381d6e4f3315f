#!/usr/bin/env bash
# Copies a lang directory and adds G.fst, made from an ARPA language model, which may be gzipped.
#
# usage: utils/format_lm.sh [options] <lang> <arpa> <lang-test>
set -euo pipefail

cmd=utils/run_local.sh

# shellcheck source=parse_options.sh
. utils/parse_options.sh
expect_arguments $# 3 "<lang> <arpa> <lang-test>"
lang=$1 arpa=$2 dir=$3

[[ -f $arpa ]] || die "the language model $arpa is missing"
mkdir -p "$dir"
[[ $lang -ef $dir ]] || cp -r "$lang/." "$dir"
[[ $arpa != *.gz ]] || arpa="gunzip -c '$arpa' |"
$cmd "$dir/log/arpa2fst.log" \
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$dir/words.txt" "$arpa" "$dir/G.fst"
sed -n "s|^WARNING .*) \(Dropped .*\)|$0: \1; see $dir/log/arpa2fst.log|p" "$dir/log/arpa2fst.log" >&2

#!/usr/bin/env bash
# Adds random sentences, in which all words are equally likely, to the phone sequences from which the denominator graph
# is estimated. AN4 is decoded with such a flat language model, and LF-MMI does best against the competitors that the
# decoder will meet. The real sentences stay, so that every transcript has a path.
#
# usage: local/add_word_loop.sh [options] <lang> <tree-dir>
set -euo pipefail

num_sentences=40000
sentence_length=6
cmd=utils/run_local.sh

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 2 "<lang> <tree-dir>"
lang=$1 dir=$2
as_folders lang dir
expect_integers num_sentences sentence_length

begin_update "$dir"
depend_on "$lang/words.txt" "$dir/phones.ark"
# The generator is Park and Miller's, since each awk has a rand() of its own.
awk -v sentences="$num_sentences" -v size="$sentence_length" '
  $1 !~ /^[<#]/ { words[count++] = $2 }
  END {
    for (state = 1; sentences > 0; sentences--) {
      line = "loop" sentences
      for (i = 0; i < size; i++) line = line " " words[(state = state * 48271 % 2147483647) % count]
      print line
    }
  }' "$lang/words.txt" >"$scratch/word_loop.txt"
cat "$dir/phones.ark" >"$staged/phones.ark"
submit "$dir/log/word_loop.log" ids-to-phones --edge-silprob=0.8 --between-silprob=0.5 "$lang" "ark:$scratch/word_loop.txt" \
  ark:- \>\> "$staged/phones.ark"
commit_update

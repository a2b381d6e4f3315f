#!/usr/bin/env bash
# Prints some transcripts, evenly spaced through the test set, what the language model saw, and the word error rate.
#
# usage: local/report.sh <train> <test> <decode-dir>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/paths.sh
. utils/paths.sh
expect_arguments $# 3 "<train> <test> <decode-dir>"
train=$1 test=$2 dir=$3
as_folders train test dir

awk '
  { key = $1; $1 = "" }
  FILENAME == ARGV[1] { trained++; sentences[$0]; for (i = 2; i <= NF; i++) seen[$i]; next }
  FILENAME == ARGV[2] { heard[key] = $0; next }
  {
    tested++
    repeats += ($0 in sentences)
    for (i = 2; i <= NF; i++) { words++; unseen += !($i in seen) }
    if (tested % 7 == 1) printf "\n%s\n   said:%s\n  heard:%s\n", key, $0, heard[key]
  }
  END {
    printf "\nThe language model saw only the %d training transcripts, and the list of words of all prompts.\n", trained
    printf "Of the %d words in the %d held-out prompts, %d are in no training transcript.\n", words, tested, unseen
    printf "%d of those prompts have the same text as a training prompt.\n\n", repeats
  }' "$train/text" "$dir/hyp.txt" "$test/text"
sed -n 1p "$dir/wer"

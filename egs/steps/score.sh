#!/usr/bin/env bash
# Writes the best path of each lattice to <decode-dir>/hyp.txt and, if the data has transcripts, the error rates to
# <decode-dir>/wer and the transcripts to ref.txt. An utterance without a lattice counts as empty. There is no search for
# the best scale and penalty: choose those on held-out data, by running this again.
#
# usage: steps/score.sh [options] <graph> <data> <decode-dir>
set -euo pipefail

acwt=1
word_ins_penalty=0
filter='cat' # A command that rewrites the "key word ..." lines of both references and hypotheses.
cmd=utils/run_local.sh

# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../utils/commands.sh
. utils/commands.sh
expect_arguments $# 3 "<graph> <data> <decode-dir>"
graph=$1 data=$2 dir=$3

submit "$dir/log/best_path.log" \
  lattice-add-penalty --word-ins-penalty="$word_ins_penalty" "ark:cat ${dir@Q}/lat.*.ark |" ark:- \| \
  lattice-best-path --acoustic-scale="$acwt" ark:- ark:- \| \
  ids-to-text "$graph/words.txt" ark:- ark,t:- \| LC_ALL=C sort \> "$dir/hyp.txt"
[[ -f $data/text ]] || exit 0

clean_lines "$data/text" >"$dir/ref.txt"
submit "$dir/log/wer.log" compute-wer --mode=all "ark:$filter <${dir@Q}/ref.txt |" "ark:$filter <${dir@Q}/hyp.txt |" \
  \> "$dir/wer"
echo "$dir: $(head -n 1 "$dir/wer")"

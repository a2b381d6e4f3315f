#!/usr/bin/env bash
# Writes the best path of each lattice to <decode-dir>/hyp.txt and, if the data has transcripts, the error rates to
# <decode-dir>/wer and the transcripts to ref.txt. An utterance without a lattice counts as empty. There is no search for
# the best scale and penalty: choose those on held-out data, by running this again. The lattices are lat.1.ark to
# lat.N.ark if the file num_jobs says N, and else all of lat.*.ark.
#
# usage: steps/score.sh [options] <graph> <data> <decode-dir>
set -euo pipefail

acwt=1
word_ins_penalty=0
filter='cat' # A command that rewrites the "key word ..." lines of both references and hypotheses.
log_dir=     # The default is <decode-dir>/log.
cmd=utils/run_local.sh

# shellcheck source=../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../utils/commands.sh
. utils/commands.sh
# shellcheck source=../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 3 "<graph> <data> <decode-dir>"
graph=$1 data=$2 dir=$3
log_dir=${log_dir:-$dir/log}
as_folders graph data dir log_dir

[[ -d $dir ]] || die "$dir is not a folder"
begin_update "$dir"
expect_whole "$data"
depend_on "$graph/words.txt"
lattices='*'
if [[ -f $dir/num_jobs ]]; then
  num_jobs=$(clean_lines "$dir/num_jobs")
  [[ $num_jobs =~ ^[1-9][0-9]{0,5}$ ]] || die "$dir/num_jobs does not hold a number of jobs"
  lattices="{1..$num_jobs}"
fi

submit "$log_dir/best_path.log" \
  lattice-add-penalty --word-ins-penalty="$word_ins_penalty" "ark:cat ${dir@Q}/lat.$lattices.ark |" ark:- \| \
  lattice-best-path --acoustic-scale="$acwt" ark:- ark:- \| \
  ids-to-text "$graph/words.txt" ark:- ark,t:- \| LC_ALL=C sort \> "$staged/hyp.txt"
if [[ -f $data/text ]]; then
  clean_lines "$data/text" >"$staged/ref.txt"
  submit "$log_dir/wer.log" \
    compute-wer --mode=all "ark:$filter <${staged@Q}/ref.txt |" "ark:$filter <${staged@Q}/hyp.txt |" \> "$staged/wer"
fi
commit_update --sweep ref.txt wer
[[ ! -f $dir/wer ]] || echo "$dir: $(head -n 1 "$dir/wer")"

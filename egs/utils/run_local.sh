#!/usr/bin/env bash
# Runs a command, or an array of them, on this machine, each with a log. It takes the same arguments as the job runners
# of Kaldi's recipes, so one for a cluster can stand in for it in cmd.sh.
#
# usage: utils/run_local.sh [options] [JOB=1:N] <log> <command>...
#
# JOB stands for the job's number in the log's name and in the command. Bash runs the command, so an escaped \| or \>
# takes effect there; arguments with spaces are put in double quotes. A failure of any stage of a pipe fails the job.
set -euo pipefail

max_jobs_run=$(env -u OMP_NUM_THREADS nproc)
num_threads= # For each job. The default shares the cores among the jobs that run at once.
# shellcheck disable=SC2034
mem='' gpu='' # For clusters; they have no effect here.

# shellcheck source=parse_options.sh
. "$(dirname "$0")/parse_options.sh"

variable='' first=1 last=1
if [[ ${1:-} =~ ^([A-Za-z_][A-Za-z0-9_]*)=(.*)$ ]]; then
  variable=${BASH_REMATCH[1]}
  [[ ${BASH_REMATCH[2]} =~ ^([1-9][0-9]*)(:([1-9][0-9]*))?$ ]] || die "'$1' is not a range of jobs such as JOB=1:4"
  first=${BASH_REMATCH[1]} last=${BASH_REMATCH[3]:-${BASH_REMATCH[1]}}
  ((first <= last)) || die "the range '$1' is reversed"
  shift
fi
(($# >= 2)) || die "usage: $0 [options] [JOB=1:N] <log> <command>..."
log=$1
shift
count=$((last - first + 1))
[[ $count == 1 || $log == *"$variable"* ]] || die "the log's name must contain $variable, or the jobs would share it"

command=
for word in "$@"; do
  if [[ -z $word || $word == *[[:space:]]* ]]; then
    word=\"${word//\"/\\\"}\"
  fi
  command+="$word "
done

share=$(($(nproc) / (count < max_jobs_run ? count : max_jobs_run)))
export OMP_NUM_THREADS=${num_threads:-$((share > 1 ? share : 1))}

# Prints the name of the log if the job fails.
# shellcheck disable=SC2317  # xargs calls it.
run_job() {
  local log=$log command=$command status=0
  [[ -z $variable ]] || log=${log//$variable/$1} command=${command//$variable/$1}
  mkdir -p "$(dirname "$log")" && printf '# %s\n# Started at %(%F %T)T\n' "$command" -1 >"$log" || return 1
  { bash -o pipefail -c "$command"; } </dev/null >>"$log" 2>&1 || status=$?
  printf '# Accounting: time=%s threads=%s\n# Ended (code %s) at %(%F %T)T\n' \
    "$SECONDS" "$OMP_NUM_THREADS" "$status" -1 >>"$log"
  ((status == 0)) || echo "$log"
}

export -f run_job
# shellcheck disable=SC2016
failed=$(seq "$first" "$last" |
  variable=$variable log=$log command=$command xargs -n 1 -P "$max_jobs_run" bash -c 'run_job "$1"' run_job | sort -V) ||
  die "cannot write the log $log"
[[ -n $failed ]] || exit 0

mapfile -t logs <<<"$failed"
grep -m 1 '^ERROR' "${logs[0]}" >&2 || grep -v '^#' "${logs[0]}" | tail -n 3 >&2 || true
die "${#logs[@]} of $count jobs failed; see ${logs[0]}"

# shellcheck shell=bash
# What the job runners share. Source it after parse_options.sh. From the arguments [JOB=1:N] <log> <command>... it sets
# variable, first, last, count, log and command.
#
# JOB stands for the job's number in the log's name and in the command. Bash runs the command, so an escaped \| or \>
# takes effect there; arguments with spaces are put in double quotes. A failure of any stage of a pipe fails the job.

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
[[ $log != -* ]] || log=./$log
shift
count=$((last - first + 1))
[[ $count == 1 || $log == *"$variable"* ]] || die "the log's name must contain $variable, or the jobs would share it"

command=
for word in "$@"; do
  if [[ -z $word || $word == *[$' \t\n\r\f\v']* ]]; then
    word=\"${word//\"/\\\"}\"
  fi
  command+="$word "
done

# Sets job_log to the log of this job.
find_log() {
  job_log=$log
  [[ -z $variable ]] || job_log=${log//$variable/$1}
}

# Runs one job, and ends its log with its exit status.
run_job() {
  local command=$command job_log status=0
  find_log "$1"
  [[ -z $variable ]] || command=${command//$variable/$1}
  printf '# %s\n# Started at %(%F %T)T on %s\n' "$command" -1 "$HOSTNAME" >>"$job_log"
  # A stage that ends by SIGPIPE, with status 141, has not failed: its reader had enough.
  { bash -o pipefail -c "$command"$'\n''for s in "${PIPESTATUS[@]}"; do case $s in 0 | 141) ;; *) exit "$s" ;; esac; done'; } </dev/null >>"$job_log" 2>&1 || status=$?
  printf '# Accounting: time=%s threads=%s\n# Ended (code %s) at %(%F %T)T\n' \
    "$SECONDS" "$OMP_NUM_THREADS" "$status" -1 >>"$job_log"
}

# Sets logs to those of all jobs, and empties them.
start_logs() {
  local job
  logs=()
  for ((job = first; job <= last; job++)); do
    find_log "$job"
    { { [[ $job_log != ?*/* ]] || mkdir -p "${job_log%/*}"; } && : >"$job_log"; } || die "cannot write the log $job_log"
    logs+=("$job_log")
  done
}

# Prints the logs whose last line does not begin with this text, each followed by a zero byte.
logs_not_ending_in() {
  local each
  for each in "${logs[@]}"; do
    [[ $(tail -n 1 "$each") == "$1"* ]] || printf '%s\0' "$each"
  done
}

# Fails unless every job succeeded, with the cause and the log of the first that did not.
check_logs() {
  local failed
  mapfile -d '' failed < <(logs_not_ending_in '# Ended (code 0)')
  ((${#failed[@]} > 0)) || return 0
  grep -m 1 '^ERROR' "${failed[0]}" >&2 || grep -v '^#' "${failed[0]}" | tail -n 3 >&2 || true
  die "${#failed[@]} of $count jobs failed; see ${failed[0]}"
}

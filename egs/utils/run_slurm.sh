#!/usr/bin/env bash
# Runs a command, or an array of them, as one array job of Slurm, each with a log, and waits for them. The nodes must share
# this folder. It takes the same arguments as run_local.sh.
#
# usage: utils/run_slurm.sh [options] [JOB=1:N] <log> <command>...
#
# sbatch's own variables, such as SBATCH_PARTITION, SBATCH_ACCOUNT and SBATCH_TIMELIMIT, take effect too.
set -euo pipefail

num_threads=1 # Cores for each job.
mem=          # Memory for each job, such as 4G.
gpu=0         # Cards for each job.
max_jobs_run= # At once.
sbatch_opts=  # More options for sbatch.

# shellcheck source=parse_options.sh
. "$(dirname "$0")/parse_options.sh"
# shellcheck source=jobs.sh
. "$(dirname "$0")/jobs.sh"

command -v sbatch >/dev/null || die "there is no sbatch here; use utils/run_local.sh in cmd.sh"
[[ $log != *\\* ]] || die "Slurm cannot write to a log with a backslash in its name: $log"
start_logs

# Slurm adds its own messages, such as that time or memory ran out, to the job's log.
pattern=${log//%/%%}
[[ -z $variable ]] || pattern=${pattern//$variable/%a}
read -r -a options <<<"$sbatch_opts"
options+=(--array="$first-$last${max_jobs_run:+%$max_jobs_run}" --cpus-per-task="$num_threads" ${mem:+"--mem=$mem"})
[[ $gpu == 0 ]] || options+=(--gres="gpu:$gpu")

id=$(
  sbatch --parsable --no-requeue --export=ALL --job-name="$(basename -- "$log" .log)" --output="$pattern" --open-mode=append \
    "${options[@]}" <<SCRIPT
#!/usr/bin/env bash
$(declare -p variable log command num_threads && declare -f find_log run_job)
export OMP_NUM_THREADS=\$num_threads
run_job "\$SLURM_ARRAY_TASK_ID"
SCRIPT
) || die "Slurm did not accept the jobs of $log"
cluster=()
[[ $id != *\;* ]] || cluster=(--clusters="${id#*;}")
id=${id%%;*}
unset "${!SQUEUE_@}" "${!SCANCEL_@}" # The user's filters could hide the job.
trap 'scancel "${cluster[@]}" "$id"; exit 130' INT TERM HUP

# Whether Slurm is done with the job. A controller that does not answer may only be restarting.
is_gone() {
  local answer
  answer=$(squeue "${cluster[@]}" --noheader --jobs="$id" --format=%i 2>&1) || [[ $answer == *"Invalid job id"* ]] || return 1
  [[ $answer == *"Invalid job id"* ]] || ! grep -q "^$id" <<<"$answer"
}

# The logs show at once that a job has ended, so the controller is asked only every few seconds, for jobs that it killed.
# NFS may show a log's end up to a minute late.
asked=$SECONDS gone_at='' patience=3
[[ $(stat --file-system --format=%T -- "$(dirname -- "${logs[0]}")") != nfs* ]] || patience=70
while [[ $(logs_not_ending_in '# Ended (code ' | wc -c) != 0 ]] && ((SECONDS - ${gone_at:-SECONDS} < patience)); do
  if ((SECONDS < 10)); then sleep 0.2; else sleep 1; fi
  ((SECONDS - asked >= 3 + SECONDS / 20 || SECONDS - asked >= 30)) || continue
  asked=$SECONDS
  if is_gone; then : "${gone_at:=$SECONDS}"; else gone_at=''; fi
done
while IFS= read -rd '' each; do
  echo "Slurm ended job $id before its command was done." >>"$each"
done < <(logs_not_ending_in '# Ended (code ')
check_logs

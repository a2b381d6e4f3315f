#!/usr/bin/env bash
# Runs a command, or an array of them, on this machine, each with a log. It takes the same arguments as run_slurm.sh and
# the job runners of Kaldi's recipes.
#
# usage: utils/run_local.sh [options] [JOB=1:N] <log> <command>...
set -euo pipefail

max_jobs_run=$(env -u OMP_NUM_THREADS nproc)
num_threads= # For each job. The default shares the cores among the jobs that run at once.
# shellcheck disable=SC2034
mem='' gpu='' # For clusters; they have no effect here.

# shellcheck source=parse_options.sh
. "$(dirname "$0")/parse_options.sh"
# shellcheck source=jobs.sh
. "$(dirname "$0")/jobs.sh"

expect_integers max_jobs_run
share=$(($(nproc) / (count < max_jobs_run ? count : max_jobs_run)))
export OMP_NUM_THREADS=${num_threads:-$((share > 1 ? share : 1))}

start_logs
export -f find_log run_job
# shellcheck disable=SC2016
seq "$first" "$last" |
  variable=$variable log=$log command=$command xargs -n 1 -P "$max_jobs_run" bash -c 'run_job "$1"' run_job || true
check_logs

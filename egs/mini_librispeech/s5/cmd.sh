# shellcheck shell=bash
# What runs the jobs: utils/run_local.sh, or for instance "utils/run_slurm.sh --mem 4G --num-threads 4".
export train_cmd=${DOPPIO_CMD:-utils/run_local.sh}
# More requests for the jobs that train, such as "--gpu 1".
export train_requests=${DOPPIO_TRAIN_REQUESTS:-}

# shellcheck shell=bash
# What runs the jobs. A runner for a cluster that takes the same arguments can go here.
export train_cmd=utils/run_local.sh

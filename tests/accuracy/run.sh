#!/usr/bin/env bash
# Trains short versions of both AN4 recipes with several seeds, and scores each on 12 held-out training speakers. It fails
# if a recipe's mean word error rate is more than a tenth above its figure in expected.txt.
#
# usage: tests/accuracy/run.sh [options]    The tools are those of $DOPPIO_BIN.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

seeds=4
jobs=2
recipes="fit staged"
fit_opts= # More options for nnet3-fit.

# shellcheck source=../../egs/utils/parse_options.sh
. "$here/../../egs/utils/parse_options.sh"
expect_arguments $# 0 ""
export DOPPIO_BIN=${DOPPIO_BIN:-$here/../../build/bin} DOPPIO_SHARED=${DOPPIO_SHARED:-$here/../../../shared}
export OMP_NUM_THREADS=1 fit_opts
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the word error rate. Each run has a copy of the recipe, since a recipe writes in its own folder.
train_and_score() {
  local recipe=$1 seed=$2 source=$3 folder=$4/$1-$2
  mkdir "$folder"
  tar -C "$source" --exclude='s5/data' --exclude='s5/exp' -c an4 steps utils | tar -C "$folder" -x
  if [[ $recipe == fit ]]; then
    "$folder/an4/s5/fit.sh" --held-out true --fit-opts "--srand=$seed --num-epochs=10 $fit_opts"
  else
    "$folder/an4/s5/run.sh" --held-out true --srand "$seed" --num-epochs 1
  fi >"$folder.log" 2>&1 || { tail "$folder.log" >&2 && return 255; }
  grep -o '%WER [0-9.]*' "$folder.log" | tail -n 1 | cut -d' ' -f2
  rm -rf "$folder"
}
export -f train_and_score

passed=0 failed=0
for recipe in $recipes; do
  rates=$(seq 0 $((seeds - 1)) |
    xargs -P "$jobs" -I SEED bash -c 'train_and_score "$@"' _ "$recipe" SEED "$here/../../egs" "$scratch" | sort -n | xargs)
  expected=$(awk -v recipe="$recipe" '$1 == recipe { print $2 }' "$here/expected.txt")
  if awk -v recipe="$recipe" -v seeds="$seeds" -v expected="$expected" '{
    for (i = 1; i <= NF; i++) mean += $i / NF
    printf "%s: word error rates %s; mean %.2f%%, where %.2f%% is expected\n", recipe, $0, mean, expected
    exit NF != seeds || mean > 1.1 * expected
  }' <<<"$rates"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
  fi
done
echo "$passed passed, $failed failed"
((failed == 0))

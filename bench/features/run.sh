#!/usr/bin/env bash
# Times feature extraction beside Kaldi's on the AN4 corpus, as whole processes on one thread; the best of three runs.
#
# usage: DOPPIO_KALDI_BIN=<folder> bench/features/run.sh [<an4 corpus>]
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
doppio=${DOPPIO_BIN:-$root/build/bin}
kaldi=${DOPPIO_KALDI_BIN:?set it to the folder of the Kaldi binaries}
corpus=$("$root/egs/utils/find_corpus.sh" --corpus "${1:-}" an4 https://github.com/cmusphinx/an4 \
  b567d132f43304e70a2b2eca6077f22255311812)
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
export OPENBLAS_NUM_THREADS=1 LC_ALL=C

list=$(mktemp)
trap 'rm "$list"' EXIT
find "$corpus/wav" -name '*.wav' | sort | awk '{ print "u" NR, $0 }' >"$list"

seconds() {
  local start
  for _ in 1 2 3; do
    start=$EPOCHREALTIME
    "$@" "scp:$list" ark:/dev/null 2>/dev/null || return 1
    awk "BEGIN { print $EPOCHREALTIME - $start }"
  done | sort -g | sed -n 1p
}

while read -r tool options; do
  read -ra flags <<<"$options"
  theirs=$(seconds "$kaldi/$tool" "${flags[@]}")
  ours=$(seconds "$doppio/$tool" "${flags[@]}")
  printf 'Kaldi %.2f s  Doppio %.2f s  %4.1fx  %s\n' "$theirs" "$ours" "$(awk "BEGIN { print $theirs / $ours }")" \
    "$tool $options"
done <<'END'
compute-mfcc-feats
compute-mfcc-feats --dither=0
compute-mfcc-feats --use-energy=false --num-mel-bins=40 --num-ceps=40 --high-freq=-400
compute-fbank-feats --num-mel-bins=80 --dither=0
END

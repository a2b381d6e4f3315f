#!/usr/bin/env bash
# Runs one case of the recipes' scripts in the current folder, which must be empty. The tools must be on the PATH.
#
# usage: cases.sh <file of cases> <case> [<argument>]
set -Eeuo pipefail
here=$(dirname "$(realpath "$0")")
egs=$here/../../egs
export OMP_NUM_THREADS=1 LC_ALL=C
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
ln -s "$egs"/{steps,utils} .
mkdir conf
printf -- '--sample-frequency=8000\n--num-mel-bins=10\n' >conf/fbank.conf
printf 'ab a b\nba b a\n' >lexicon

fail() {
  echo "line ${BASH_LINENO[-3]}: $*" >&2
  exit 1
}

# refused <text of the error> <command>...
refused() {
  if "${@:2}" >/dev/null 2>error; then fail "no error from ${*:2}"; fi
  grep -qF -- "$1" error || fail "the error lacks '$1': $(<error)"
}

# write_wav <file> <seed>: half a second at 8 kHz, whose samples are the bytes of some numbers.
write_wav() {
  {
    printf 'RIFF\x64\x1f\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x80\x3e\0\0\2\0\x10\0data\x40\x1f\0\0'
    seq $((1000000 + $2 * 7919)) 37 $((1036963 + $2 * 7919))
  } >"$1"
}

# write_data <folder>: eight utterances.
write_data() {
  local i
  mkdir -p -- "$1" audio
  for i in {1..8}; do
    write_wav "audio/$i.wav" "$i"
    echo "u$i audio/$i.wav" >&3
    echo "u$i ab ba" >&4
    echo "u$i u" >&5
  done 3>"$1/wav.scp" 4>"$1/text" 5>"$1/utt2spk"
}

# fingerprint <folder>: the names and bytes of its files, but not of logs and hidden ones.
fingerprint() { (cd "$1" && find . \( -name '.?*' -o -name log \) -prune -o -type f -exec md5sum {} + | sort); }

# Every step, with this in front of the name of each folder.
run_recipe() {
  local at=$1 data
  utils/perturb_to_lengths.sh --speeds "0.9 1" "$at"{test,train}
  for data in "$at"{train,test}; do
    steps/make_feats.sh "$data"
    steps/compute_cmvn_stats.sh "$data"
  done
  utils/prepare_lang.sh lexicon "${at}lang"
  echo u ab ba | estimate-ngram --order=1 ark:- lm.arpa
  utils/format_lm.sh "${at}lang" lm.arpa "${at}lang_test"
  steps/chain/make_tree.sh --type mono "$at"{train,lang,tree}
  "$egs/an4/s5/local/add_word_loop.sh" --num-sentences 5 "$at"{lang,tree}
  steps/chain/make_den.sh "${at}tree"
  utils/mkgraph.sh "$at"{lang_test,tree,graph}
  mkdir -p -- "${at}exp"
  steps/chain/make_tdnnf_xconfig.sh --dim 8 --bottleneck-dim 4 --prefinal-dim 4 --strides 3 10 \
    "$(tree-info - <"${at}tree/tree" | sed -n 's/^num-pdfs //p')" >"${at}exp/network.xconfig"
  train "$at"{train,tree,exp}
  steps/decode.sh --nj 2 --beam 6 "$at"{graph,test,exp/decode}
}

train() { steps/chain/train_e2e.sh --use-gpu no --num-epochs 0.7 --num-jobs 1 --egs-opts "--num-valid-utts 2" "$@"; }

# shellcheck source=/dev/null
. "$here/$1.sh"
"$2" "${@:3}"

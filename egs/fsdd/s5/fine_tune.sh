#!/usr/bin/env bash
# Fine-tunes an AN4 model on five speakers' digits, and scores the sixth speaker before and after. The model is a folder
# from egs/an4/s5/fit.sh, or one of Kaldi's chain folders with the phones of AN4's dictionary.
#
# usage: ./fine_tune.sh [options] <model-dir>
set -euo pipefail

corpus=         # The top folder of the corpus. The default is to find or download it; see utils/find_corpus.sh.
speaker=nicolas # Who is left out of training, and scored.
fit_opts=       # More options for nnet3-fit.

caller=$PWD
cd "$(dirname "$0")"
. ./path.sh
# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 1 "<model-dir>"
model=$(cd "$caller" && realpath "$1") data=data/fine_tune dir=exp/fine_tune
read -ra fit_flags <<<"$fit_opts"

corpus=$(utils/find_corpus.sh --corpus "$corpus" fsdd https://github.com/Jakobovski/free-spoken-digit-dataset \
  26eb9aaf76e81b692f806f9140c2d2777410d7a1)
local/prepare_data.sh "$corpus" 0 49 "$data"
cat >"$data/lexicon.txt" <<'END'
0 Z IH R OW
0 Z IY R OW
1 W AH N
2 T UW
3 TH R IY
4 F AO R
5 F AY V
6 S IH K S
7 S EH V AH N
8 EY T
9 N AY N
END
mkdir -p "$data"/{train,test}
for file in wav.scp text utt2spk; do
  grep "^$speaker-" "$data/$file" >"$data/test/$file" || die "the corpus has no speaker '$speaker'"
  grep -v "^$speaker-" "$data/$file" >"$data/train/$file"
done

fit() { nnet3-fit --overwrite --init="$model" --lexicon="$data/lexicon.txt" "${fit_flags[@]}" "$@"; }
fit --num-epochs=0 "$data/train" "$dir/before" # The same network, with a graph for digits.
fit "$data/train" "$dir/after"
for when in before after; do nnet3-transcribe "$dir/$when" "$data/test" >"$dir/$when/hyp.txt"; done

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
cd -- "$(dirname -- "$0")"
. ./path.sh
# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
# shellcheck source=../../utils/data_dir.sh
. utils/data_dir.sh
expect_arguments $# 1 "<model-dir>"
model=$1 data=data/fine_tune dir=exp/fine_tune
[[ $model == /* ]] || model=$caller/$model
read -ra fit_flags <<<"$fit_opts"

corpus=$(utils/find_corpus.sh --corpus "$corpus" fsdd https://github.com/Jakobovski/free-spoken-digit-dataset \
  26eb9aaf76e81b692f806f9140c2d2777410d7a1)
local/prepare_data.sh "$corpus" 0 49 "$data"
save "$data/lexicon.txt" cat <<'END'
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
# write_part <name> <1 for the speaker's lines, or 0 for the others>
write_part() {
  begin_update "$data/$1"
  for file in wav.scp text utt2spk; do
    prefix=$speaker- awk -v wanted="$2" '(index($0, ENVIRON["prefix"]) == 1) == wanted' "$data/$file" >"$staged/$file"
  done
  [[ -s $staged/text ]] || die "the corpus must have the speaker '$speaker', and others"
  commit_data_dir
  end_update
}
write_part test 1
write_part train 0

fit() { nnet3-fit --overwrite --init="$model" --lexicon="$data/lexicon.txt" "${fit_flags[@]}" "$@"; }
fit --num-epochs=0 "$data/train" "$dir/before" # The same network, with a graph for digits.
fit "$data/train" "$dir/after"
for when in before after; do save "$dir/$when/hyp.txt" nnet3-transcribe "$dir/$when" "$data/test"; done

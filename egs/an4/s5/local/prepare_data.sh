#!/usr/bin/env bash
# Makes a data directory of one part of AN4: train, test, dev (every sixth training speaker) or train_nodev (the others).
# The corpus's utterance an251-fash-b becomes fash-an251-b, since ids must begin with their speaker.
#
# usage: local/prepare_data.sh <corpus> <part> <data>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
# shellcheck source=../../../utils/data_dir.sh
. utils/data_dir.sh
expect_arguments $# 3 "<corpus> <part> <data>"
corpus=$1 part=$2 data=$3
as_folders corpus data
export LC_ALL=C

case $part in
  test) list=$corpus/etc/an4_test ;;
  train | dev | train_nodev) list=$corpus/etc/an4_train ;;
  *) die "the part is '$part', but must be train, test, dev or train_nodev" ;;
esac
[[ -f $list.fileids && -f $list.transcription ]] ||
  die "$list.fileids or $list.transcription is missing; --corpus takes the top folder of the corpus"

begin_update "$data"
listable_path corpus "$corpus" "$data"
corpus=$corpus data=$staged awk -v part="$part" '
  BEGIN { corpus = ENVIRON["corpus"]; data = ENVIRON["data"] }
  { sub(/\r$/, "") }
  !NF { next }
  NR == FNR {
    name = $NF
    gsub(/[()]/, "", name)
    for (i = 1; i < NF; i++) if ($i != "<s>" && $i != "</s>") words[name] = words[name] " " $i
    next
  }
  {
    name = $1
    sub(/.*\//, "", name)
    split(name, field, "-")
    if (!(field[2] in rank)) rank[field[2]] = ++speakers
    held_out = rank[field[2]] % 6 == 0
    if ((part == "dev" && !held_out) || (part == "train_nodev" && held_out)) next
    id = field[2] "-" field[1] "-" field[3]
    print id, corpus "/wav/" $1 ".wav" > (data "/wav.scp")
    print id, field[2] > (data "/utt2spk")
    print id words[name] > (data "/text")
  }' "$list.transcription" "$list.fileids"
for file in wav.scp utt2spk text; do sort -o "$staged/$file" "$staged/$file"; done
commit_data_dir
echo "$data: $(wc -l <"$data/text") utterances of $(wc -l <"$data/spk2utt") speakers"

#!/usr/bin/env bash
# Makes a data directory from a part of LibriSpeech: <reader>/<chapter>/ folders with FLAC files and one .trans.txt
# each. A chapter counts as a speaker, since it was recorded in one sitting. Words are put in lower case.
#
# usage: local/prepare_data.sh [options] <part-folder> <data>
set -euo pipefail

only=   # These readers alone, as in "19 32".
except= # All readers but these.

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
# shellcheck source=../../../utils/data_dir.sh
. utils/data_dir.sh
expect_arguments $# 2 "<part-folder> <data>"
[[ -d $1 ]] || die "$1 is not a folder"
part=$1 data=$2
as_folders part data
export LC_ALL=C

chosen() {
  awk -v only=" $only " -v except=" $except " '{ reader = " " substr($1, 1, index($1, "-") - 1) " " }
    (only == "  " || index(only, reader)) && !index(except, reader)' | sort
}

begin_update "$data"
listable_path part "$part" "$data"
odd=$(find -L "$part" -name $'*\n*' -print -quit) # Its line would become two entries of wav.scp.
[[ -z $odd ]] || die "the name ${odd@Q} has a line break"
find -L "$part" -name '*.flac' | awk -F/ '{ key = $NF; sub(/\.flac$/, "", key); print key, $0 }' | chosen >"$staged/wav.scp"
[[ -s $staged/wav.scp ]] || die "$part holds no FLAC files${only:+ of the readers $only}"
find -L "$part" -name '*.trans.txt' -exec awk 'NF { key = $1; $0 = tolower($0); $1 = key; print }' {} + | chosen >"$staged/text"
unpaired=$(comm -3 <(awk '{ print $1 }' "$staged/wav.scp") <(awk '{ print $1 }' "$staged/text") | awk 'NR == 1 { print $1 }')
[[ -z $unpaired ]] || die "$unpaired in $part has audio or a transcript, but not both"
awk '{ chapter = $1; sub(/-[^-]*$/, "", chapter); print $1, chapter }' "$staged/wav.scp" >"$staged/utt2spk"
commit_data_dir
echo "$data: $(wc -l <"$data/text") utterances from $(wc -l <"$data/spk2utt") chapters"

#!/usr/bin/env bash
# Makes a data directory of the recordings whose numbers lie in a range. A file is <digit>_<speaker>_<number>.wav, and
# its transcript is the digit.
#
# usage: local/prepare_data.sh <corpus> <first-number> <last-number> <data>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
# shellcheck source=../../../utils/data_dir.sh
. utils/data_dir.sh
expect_arguments $# 4 "<corpus> <first-number> <last-number> <data>"
recordings=$1/recordings first=$2 last=$3 data=$4
as_folders recordings data
expect_integers first last

[[ -d $recordings ]] || die "$recordings is missing; --corpus takes the top folder of the corpus"
begin_update "$data"
audio=
listable_path audio "$recordings" "$data"
for file in "$audio"/[0-9]_*_*.wav; do
  name=${file##*/}
  [[ $name =~ ^([0-9])_([-[:alnum:]]+)_([0-9]+)\.wav$ ]] || continue
  if ((10#${BASH_REMATCH[3]} >= first && 10#${BASH_REMATCH[3]} <= last)); then
    echo "${BASH_REMATCH[2]}-${BASH_REMATCH[1]}-${BASH_REMATCH[3]} $file"
  fi
done | sort >"$staged/wav.scp"
[[ -s $staged/wav.scp ]] || die "$recordings has no recordings numbered $first to $last"

awk '{ split($1, part, "-"); print $1, part[1] }' "$staged/wav.scp" >"$staged/utt2spk"
awk '{ split($1, part, "-"); print $1, part[2] }' "$staged/wav.scp" >"$staged/text"
commit_data_dir

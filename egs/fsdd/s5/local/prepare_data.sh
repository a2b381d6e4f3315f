#!/usr/bin/env bash
# Makes a data directory of the recordings whose numbers lie in a range. A file is <digit>_<speaker>_<number>.wav, and
# its transcript is the digit.
#
# usage: local/prepare_data.sh <corpus> <first-number> <last-number> <data>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 4 "<corpus> <first-number> <last-number> <data>"
recordings=$1/recordings first=$2 last=$3 data=$4

[[ -d $recordings ]] || die "$recordings is missing; --corpus takes the top folder of the corpus"
mkdir -p "$data"
for file in "$recordings"/[0-9]_*_*.wav; do
  name=${file##*/}
  [[ $name =~ ^([0-9])_([-[:alnum:]]+)_([0-9]+)\.wav$ ]] || continue
  if ((10#${BASH_REMATCH[3]} >= first && 10#${BASH_REMATCH[3]} <= last)); then
    echo "${BASH_REMATCH[2]}-${BASH_REMATCH[1]}-${BASH_REMATCH[3]} $file"
  fi
done | sort >"$data/wav.scp"
[[ -s $data/wav.scp ]] || die "$recordings has no recordings numbered $first to $last"

awk '{ split($1, part, "-"); print $1, part[1] }' "$data/wav.scp" >"$data/utt2spk"
awk '{ split($1, part, "-"); print $1, part[2] }' "$data/wav.scp" >"$data/text"
utils/make_spk2utt.sh "$data"

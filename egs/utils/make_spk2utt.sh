#!/usr/bin/env bash
# Writes a data directory's spk2utt from its utt2spk.
#
# usage: utils/make_spk2utt.sh <data>
set -euo pipefail

# shellcheck source=parse_options.sh
. "$(dirname "$0")/parse_options.sh"
# shellcheck source=commands.sh
. "$(dirname "$0")/commands.sh"
expect_arguments $# 1 "<data>"

clean_lines "$1/utt2spk" |
  awk '{ list[$2] = list[$2] " " $1 } END { for (speaker in list) print speaker list[speaker] }' |
  LC_ALL=C sort >"$1/spk2utt"

#!/usr/bin/env bash
# Writes a data directory's spk2utt from its utt2spk.
#
# usage: utils/make_spk2utt.sh <data>
set -euo pipefail

# shellcheck source=parse_options.sh
. "$(dirname "$0")/parse_options.sh"
# shellcheck source=commands.sh
. "$(dirname "$0")/commands.sh"
# shellcheck source=outputs.sh
. "$(dirname "$0")/outputs.sh"
# shellcheck source=data_dir.sh
. "$(dirname "$0")/data_dir.sh"
expect_arguments $# 1 "<data>"
data=$1
as_folders data

[[ -f $data/utt2spk ]] || die "$data/utt2spk is missing"
save "$data/spk2utt" print_spk2utt "$data/utt2spk"

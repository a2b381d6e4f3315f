#!/usr/bin/env bash
# Downloads a zip archive that holds one model's folder, and unpacks that as <folder> unless it exists.
#
# usage: local/download_model.sh <url> <folder>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/paths.sh
. utils/paths.sh
expect_arguments $# 2 "<url> <folder>"
url=$1 dir=$2
as_folders dir

[[ ! -d $dir ]] || exit 0
for tool in curl unzip; do command -v "$tool" >/dev/null || die "$tool is needed to get $url"; done
parent=
parent_folder parent "$dir"
mkdir -p "$parent"
work=$(mktemp -d "$parent/.doppio-XXXXXXXX")
trap 'rm -rf "$work"' EXIT

echo "Downloading $url"
curl --fail --location --globoff --no-progress-meter --retry 3 --output "$work/model.zip" --url "$url" ||
  die "cannot download $url; run this again, or give the folder of a model with --model"
unzip -q "$work/model.zip" -d "$work/files" || die "$url is not a whole zip archive"
folders=("$work"/files/*/)
[[ ${#folders[@]} == 1 && -d ${folders[0]} ]] || die "$url is to hold one folder"
sync --file-system "$work"
mv -T "${folders[0]}" "$dir"

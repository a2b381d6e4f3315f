#!/usr/bin/env bash
# Downloads Debian's English telephone prompts and the CMU dictionary, and unpacks them into a folder. They are not
# installed: that would need root, and slim images drop /usr/share/doc, where the transcripts are.
#
# usage: local/unpack_packages.sh <folder>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 1 "<folder>"
dir=$1
packages=(asterisk-core-sounds-en asterisk-core-sounds-en-wav pocketsphinx-en-us)

[[ ! -d $dir ]] || exit 0
advice="unpack the Debian packages ${packages[*]} into one folder, and give that with --corpus"
command -v apt-get >/dev/null || die "this system has no apt-get; $advice"
rm -rf "$dir.partial"
mkdir -p "$dir.partial"/{lists/partial,root}
work=$(realpath "$dir.partial")

download() { (cd "$work" && apt-get -qq "$@" download "${packages[@]}"); }
echo "Downloading ${packages[*]} (43 MB)"
own_lists=(-o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work") # For when the system's are missing or stale.
{ download || { apt-get -qq "${own_lists[@]}" update && download "${own_lists[@]}"; }; } >"$work/apt.log" 2>&1 ||
  die "the download failed (see $dir.partial/apt.log); $advice"
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
mv "$work/root" "$dir"
rm -rf "$work"

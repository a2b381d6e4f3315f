#!/usr/bin/env bash
# Downloads Debian packages of audio or text, and unpacks them into a folder unless that exists. They are not installed:
# that would need root, and slim images drop /usr/share/doc, where transcripts are.
#
# usage: utils/unpack_packages.sh <folder> "<package>..."
set -euo pipefail

# shellcheck source=parse_options.sh
. utils/parse_options.sh
# shellcheck source=paths.sh
. utils/paths.sh
expect_arguments $# 2 "<folder> <packages>"
dir=$1
as_folders dir
read -ra packages <<<"$2"

[[ ! -d $dir ]] || exit 0
advice="unpack the Debian packages ${packages[*]} into $dir yourself"
command -v apt-get >/dev/null || die "this system has no apt-get; $advice"
parent=
parent_folder parent "$dir"
mkdir -p "$parent"
work=$(mktemp -d "$parent/.doppio-XXXXXXXX")
trap 'rm -rf "$work"' EXIT
absolute_path work "$work"
mkdir -p "$work"/{lists/partial,root}

download() { (cd "$work" && apt-get -qq "$@" download "${packages[@]}"); }
echo "Downloading ${packages[*]}"
own_lists=(-o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work") # For when the system's are missing or stale.
{ download || { apt-get -qq "${own_lists[@]}" update && download "${own_lists[@]}"; }; } >"$work/apt.log" 2>&1 ||
  die "the download failed ($(tail -n 1 "$work/apt.log")); $advice"
for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
sync --file-system "$work"
mv -T "$work/root" "$dir" || [[ -d $dir ]] # Another run may have been quicker.

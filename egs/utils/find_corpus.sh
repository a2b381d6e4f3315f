#!/usr/bin/env bash
# Prints the absolute path of a corpus that is published as a git repository. It is, in this order: the folder given
# with --corpus; corpora/<name> in the folder of reference data ($DOPPIO_SHARED, else "shared" beside the source tree);
# or downloads/<name>, which is fetched at the given commit if it is not there yet.
#
# usage: utils/find_corpus.sh [--corpus DIR] <name> <git-url> <commit>
set -euo pipefail

corpus=

# shellcheck source=parse_options.sh
. "$(dirname "$0")/parse_options.sh"
# shellcheck source=paths.sh
. "$(dirname "$0")/paths.sh"
expect_arguments $# 3 "<name> <git-url> <commit>"
name=$1 url=$2 commit=$3

shared=${DOPPIO_SHARED:-$(dirname "$(realpath "$0")")/../../../shared}/corpora/$name
if [[ -n $corpus ]]; then
  [[ -d $corpus ]] || die "--corpus $corpus is not a folder"
elif [[ -d $shared ]]; then
  corpus=$shared
else
  corpus=downloads/$name
  if [[ ! -d $corpus ]]; then
    echo "Downloading $url into $corpus" >&2
    mkdir -p downloads
    work=$(mktemp -d downloads/.doppio-XXXXXXXX)
    trap 'rm -rf "$work"' EXIT
    partial=$work/corpus
    git init --quiet "$partial"
    git -C "$partial" fetch --quiet --depth 1 -- "$url" "$commit" ||
      die "cannot download $url; fetch commit $commit some other way and give its folder with --corpus"
    git -C "$partial" checkout --quiet "$commit"
    sync --file-system "$partial"
    mv -T "$partial" "$corpus" || [[ -d $corpus ]] # Another run may have been quicker.
  fi
fi
absolute_path corpus "$corpus"
[[ $corpus != *$'\n' ]] || corpus+=/. # The caller's $(...) would drop the line break.
printf '%s\n' "$corpus"

#!/usr/bin/env bash
# Downloads into a folder what it lacks of Mini LibriSpeech (OpenSLR 31), the LibriSpeech lexicon and the smallest
# LibriSpeech trigram model (OpenSLR 11). An interrupted download goes on where it stopped.
#
# usage: local/download.sh [options] <corpus>
set -euo pipefail

url=https://www.openslr.org/resources # Or a mirror.
parts="train dev lexicon lm"
train_md5=5df7d4e78065366204ca6845bb08f490
dev_md5=6d7ab67ac6a1d2c993d050e16d61080d

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/paths.sh
. utils/paths.sh
expect_arguments $# 1 "<corpus>"
dir=$1
as_folders dir

# fetch <resource number> <file>
fetch() {
  [[ ! -f $dir/$2 ]] || return 0
  command -v curl >/dev/null || die "curl is needed to download $url/$1/$2"
  echo "Downloading $url/$1/$2"
  local partial=$dir/.doppio-partial-$2
  exec 9>>"$partial"
  flock --nonblock 9 || die "another run is downloading $dir/$2; wait for it to end"
  curl --fail --location --globoff --no-progress-meter --retry 3 --continue-at - --output "$partial" --url "$url/$1/$2" ||
    die "cannot download $url/$1/$2; run this again, give a mirror with --url, or put the file in $dir"
  sync "$partial"
  mv -T "$partial" "$dir/$2"
}

# fetch_audio <part> <checksum>
fetch_audio() {
  [[ ! -d $dir/LibriSpeech/$1 ]] || return 0
  fetch 31 "$1.tar.gz"
  local archive=$dir/$1.tar.gz found file
  found=$(md5sum <"$archive")
  [[ ${found%% *} == "$2" ]] || die "$archive has the checksum ${found%% *}, not $2; remove it and run this again"
  work=$(mktemp -d "$dir/.doppio-XXXXXXXX")
  trap 'rm -rf "$work"' EXIT
  (cd "$work" && tar -xzf -) <"$archive"
  sync --file-system "$work"
  mkdir -p "$dir/LibriSpeech"
  for file in "$work"/LibriSpeech/*; do # The licence and the notes.
    [[ ! -f $file || -e $dir/LibriSpeech/${file##*/} ]] || mv "$file" "$dir/LibriSpeech"
  done
  mv -T "$work/LibriSpeech/$1" "$dir/LibriSpeech/$1"
  rm -rf "$work"
}

mkdir -p "$dir"
for part in $parts; do
  case $part in
    train) fetch_audio train-clean-5 "$train_md5" ;;
    dev) fetch_audio dev-clean-2 "$dev_md5" ;;
    lexicon) fetch 11 librispeech-lexicon.txt ;;
    lm) fetch 11 3-gram.pruned.3e-7.arpa.gz ;;
    *) die "--parts has '$part', but takes train, dev, lexicon and lm" ;;
  esac
done

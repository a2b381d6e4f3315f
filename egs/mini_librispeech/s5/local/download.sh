#!/usr/bin/env bash
# Downloads into a folder what it lacks of Mini LibriSpeech (OpenSLR 31), the LibriSpeech lexicon and the smallest
# LibriSpeech trigram model (OpenSLR 11). An interrupted download goes on where it stopped.
#
# usage: local/download.sh [options] <corpus>
set -euo pipefail

url=https://www.openslr.org/resources # Or a mirror.
train_md5=5df7d4e78065366204ca6845bb08f490
dev_md5=6d7ab67ac6a1d2c993d050e16d61080d

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
expect_arguments $# 1 "<corpus>"
dir=$1

# fetch <resource number> <file>
fetch() {
  [[ ! -f $dir/$2 ]] || return 0
  command -v curl >/dev/null || die "curl is needed to download $url/$1/$2"
  echo "Downloading $url/$1/$2"
  curl --fail --location --no-progress-meter --retry 3 --continue-at - --output "$dir/$2.partial" "$url/$1/$2" ||
    die "cannot download $url/$1/$2; run this again, give a mirror with --url, or put the file in $dir"
  mv "$dir/$2.partial" "$dir/$2"
}

# fetch_audio <part> <checksum>
fetch_audio() {
  [[ ! -d $dir/LibriSpeech/$1 ]] || return 0
  fetch 31 "$1.tar.gz"
  local archive=$dir/$1.tar.gz found
  found=$(md5sum <"$archive")
  [[ ${found%% *} == "$2" ]] || die "$archive has the checksum ${found%% *}, not $2; remove it and run this again"
  rm -rf "$dir/unpacking"
  mkdir -p "$dir"/{unpacking,LibriSpeech}
  tar -xzf "$archive" -C "$dir/unpacking"
  mv "$dir/unpacking/LibriSpeech/$1" "$dir/LibriSpeech"
  find "$dir/unpacking/LibriSpeech" -maxdepth 1 -type f -exec mv {} "$dir/LibriSpeech" \; # The licence and the notes.
  rm -rf "$dir/unpacking"
}

mkdir -p "$dir"
fetch_audio train-clean-5 "$train_md5"
fetch_audio dev-clean-2 "$dev_md5"
fetch 11 librispeech-lexicon.txt
fetch 11 3-gram.pruned.3e-7.arpa.gz

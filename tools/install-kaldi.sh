#!/usr/bin/env bash
# Prints the folder of the Kaldi binaries that tests and benchmarks compare with: $DOPPIO_KALDI_BIN if that is set, else
# conda-forge's CPU build, which is installed in the user's cache the first time.
set -euo pipefail

version=5.5.1172
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/doppio/kaldi

if [[ -n ${DOPPIO_KALDI_BIN:-} ]]; then
  if [[ ! -x $DOPPIO_KALDI_BIN/nnet3-train ]]; then
    echo "DOPPIO_KALDI_BIN is $DOPPIO_KALDI_BIN, but there is no nnet3-train in it" >&2
    exit 1
  fi
  echo "$DOPPIO_KALDI_BIN"
  exit 0
fi

if ! compgen -G "$prefix/conda-meta/kaldi-$version-cpu*.json" >/dev/null; then
  if ! installer=$(command -v micromamba mamba conda | head -n 1) && [[ -z $installer ]]; then
    echo "Kaldi $version is installed with micromamba, mamba or conda, and none of them is on the PATH." >&2
    echo "Install micromamba (one file; see the mamba-org/micromamba-releases project on GitHub), or set" >&2
    echo "DOPPIO_KALDI_BIN to a folder that holds Kaldi's binaries." >&2
    exit 1
  fi
  echo "Installing Kaldi $version from conda-forge into $prefix" >&2
  rm -rf "$prefix" # Whatever an interrupted installation left.
  mkdir -p "$(dirname "$prefix")"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "kaldi=$version=cpu*" >&2
fi
echo "$prefix/bin"

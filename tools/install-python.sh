#!/usr/bin/env bash
# Keeps a virtual environment in step with a requirements file, and prints its bin folder.
#
#   tools/install-python.sh <name> <requirements.txt>
set -euo pipefail
venv=${XDG_CACHE_HOME:-$HOME/.cache}/doppio/$1
if ! cmp -s "$2" "$venv/requirements.txt"; then
  echo "Installing $(grep -v '^#' "$2" | xargs) into $venv" >&2
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$2" >&2
  cp "$2" "$venv/requirements.txt"
fi
echo "$venv/bin"

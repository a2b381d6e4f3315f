#!/usr/bin/env bash
# Runs pytest on the package in a build folder, with that folder's tools.
#
# usage: tools/test-python.sh <build folder> [pytest option...]
set -euo pipefail
build=$(realpath "$1")
cd "$(dirname "$0")/.."
python=$(tools/install-python.sh python tests/python/requirements.txt)/python
PATH=$build/bin:$PATH PYTHONPATH=$build/python PYTHONDONTWRITEBYTECODE=1 exec "$python" -m pytest "${@:2}"

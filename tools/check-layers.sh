#!/usr/bin/env bash
# Checks that a source folder includes only from the folders before it, and that only src/wfst includes OpenFst.
# The order is that of the folder list in CMakeLists.txt.
#
# usage: tools/check-layers.sh [root of the tree]
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

order=$(sed -n 's/^foreach(folder \(.*\))$/\1/p' CMakeLists.txt)

grep -rnE '^[[:space:]]*#[[:space:]]*include' src | awk -F: -v order="$order" '
  function complain(text) { print $1 ":" $2 ": " text; failed = 1 }
  BEGIN { count = split(order, folders, " "); for (i = 1; i <= count; i++) rank[folders[i]] = i }
  {
    split($1, path, "/")
    own = path[2]
    if (!match($3, /["<][^">]*/)) next
    header = substr($3, RSTART + 1, RLENGTH - 1)
    split(header, path, "/")
    other = path[1]
    if (!(own in rank)) complain("src/" own " is not in the folder list of CMakeLists.txt")
    else if (other == "..") complain("include " header " by its path from src")
    else if (other == "fst" && own != "wfst") complain("only src/wfst may include OpenFst")
    else if ((other in rank) && rank[other] > rank[own]) complain("src/" own " may not include from src/" other)
  }
  END { exit failed }
'

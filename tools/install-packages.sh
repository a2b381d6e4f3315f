#!/usr/bin/env bash
# Installs those packages of tools/packages.txt that the given purposes need and this machine lacks.
#
# usage: tools/install-packages.sh <purpose>...
set -euo pipefail

mapfile -t wanted < <(awk -v purposes=" $* " 'index(purposes, " " $1 " ") { print $2 }' "$(dirname "$0")/packages.txt")

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu, so nothing is installed. You need the equivalents of: ${wanted[*]}" >&2
  exit 0
fi

# A package may be present under another name that provides it, as pkgconf does pkg-config.
present=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' |
  awk '$1 == "installed" { gsub(/,/, " "); for (i = 2; i <= NF; i++) print $i }')
missing=()
for package in "${wanted[@]}"; do
  grep -qxF -- "$package" <<<"$present" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

if [[ ${DOPPIO_INSTALL:-yes} == no ]]; then
  echo "DOPPIO_INSTALL=no, so going on without these packages: ${missing[*]}" >&2
  exit 0
fi

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing and there is no sudo. Run this as root, or set DOPPIO_INSTALL=no:" >&2
    echo "  apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi

echo "Installing ${missing[*]} (DOPPIO_INSTALL=no would skip this)" >&2
"${as_root[@]}" apt-get update -qq || echo "apt-get update failed; trying the package lists that are here" >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"

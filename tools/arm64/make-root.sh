#!/usr/bin/env bash
# Unpacks the ARM64 builds of this Debian's libraries and Python into a folder, to cross-compile against and to run under
# qemu. They cannot be installed beside the host's own, since OpenFst's packages are not multi-arch.
#
# usage: tools/arm64/make-root.sh <folder>
set -euo pipefail
mkdir -p "$1"
root=$(realpath "$1")
# FFmpeg is built from source, and MPI is left out.
packages=$(awk '$1 == "build" && $2 ~ /-dev$/ && $2 !~ /^lib(av|sw|openmpi)/ { printf "%s,", $2 }' "$(dirname "$0")/../packages.txt")
packages+=libc6-dev,libopencore-amrnb-dev,libpython3-dev,python3-minimal,base-files
[[ $(cat "$root/packages" 2>/dev/null) != "$packages" ]] || exit 0
if [[ -n $(ls -A "$root") && ! -f $root/packages ]]; then
  echo "$0: $root is not empty, and was not made by this script" >&2
  exit 1
fi

rm -rf "$root"
mkdir "$root"
trap 'touch "$root/packages"' EXIT
# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
mmdebstrap --mode=chrootless --variant=extract --architectures=arm64 --include="$packages" --quiet \
  --skip=essential/unlink,cleanup/apt,check/chrootless "$release" "$root"

# No package's scripts have run. This is the part of their work that matters here: dpkg's lists, and OpenBLAS's links.
mkdir -p "$root/var/lib/dpkg/info"
for deb in "$root"/var/cache/apt/archives/*.deb; do
  { dpkg-deb --field "$deb" Package Source Version Architecture Maintainer Description &&
    printf 'Status: install ok installed\n\n'; } >>"$root/var/lib/dpkg/status"
  dpkg-deb --fsys-tarfile "$deb" | tar --list | sed 's|^\.||; s|/$||; /^$/d' \
    >"$root/var/lib/dpkg/info/$(dpkg-deb --field "$deb" Package).list"
  rm "$deb"
done
lib=$root/usr/lib/aarch64-linux-gnu
ln -sr "$lib"/openblas-pthread/libopenblas* "$lib"
ln -sr "$lib/openblas-pthread/pkgconfig/openblas.pc" "$lib/pkgconfig"
# An absolute link would lead out of the folder.
find "$root" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
  ln -srfn "$root$(readlink "$link")" "$link"
done
echo "$packages" >"$root/packages"

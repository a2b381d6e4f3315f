#!/usr/bin/env bash
# Makes a wheel in <folder> that has every library that it needs, with their licences. Given the root of an ARM64
# system, it cross-compiles. The build stays in <folder>/build.
#
# usage: tools/wheel/make.sh <folder> [ARM64 root]
set -euo pipefail
mkdir -p "$1"
folder=$(realpath "$1")
root=${2:+$(realpath "$2")}
cd "$(dirname "$0")/../.."

tools/wheel/build-ffmpeg.sh "$folder/ffmpeg" "$root"
PATH=$(tools/install-python.sh wheel tools/wheel/requirements.txt):$PATH
ffmpeg=$folder/ffmpeg/installed
settings=("build-dir=$folder/build")
if [[ -z $root ]]; then
  export PKG_CONFIG_PATH=$ffmpeg/lib/pkgconfig AUDITWHEEL_LD_LIBRARY_PATH=$ffmpeg/lib
  search=()
else
  version=$(python -c 'import sysconfig; print(sysconfig.get_python_version())')
  if [[ ! -d $root/usr/include/python$version ]]; then
    echo "$0: python3 here is $version, which must be the version in $root" >&2
    exit 1
  fi
  # The toolchain takes every library from the root.
  rm -rf "$root/opt/ffmpeg"
  mkdir -p "$root/opt"
  cp -a "$ffmpeg" "$root/opt/ffmpeg"
  sed -i "s|$ffmpeg|/opt/ffmpeg|" "$root"/opt/ffmpeg/lib/pkgconfig/*.pc
  export _PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.cpython-${version/./}-aarch64-linux-gnu.so
  settings+=("cmake.toolchain-file=$PWD/cmake/arm64.cmake" "cmake.define.CMAKE_SYSROOT=$root"
    "cmake.define.Python_INCLUDE_DIR=$root/usr/include/python$version" cmake.define.DOPPIO_TESTS=ON)
  search=(--ldpaths "$root/opt/ffmpeg/lib:$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu")
fi

rm -rf "$folder"/{plain,repaired,unpacked,*.whl}
CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-1} pip wheel --disable-pip-version-check --verbose --no-build-isolation --no-deps \
  --wheel-dir "$folder/plain" "${settings[@]/#/--config-settings=}" .
auditwheel repair --zip-compression-level 0 "${search[@]}" --wheel-dir "$folder/repaired" "$folder"/plain/*.whl
wheel unpack --dest "$folder/unpacked" "$folder"/repaired/*.whl
python tools/wheel/add_licenses.py "$folder"/unpacked/* "$ffmpeg" "${root:-/}"
wheel pack --dest-dir "$folder" "$folder"/unpacked/*
rm -rf "$folder"/{plain,repaired,unpacked}
echo "Made $(echo "$folder"/*.whl)"

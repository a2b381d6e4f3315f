#!/usr/bin/env bash
# Under qemu, runs the tests of the library's folders, and transcribes with the wheel. It takes what "make arm64" left.
#
# usage: tools/arm64/test.sh <folder> [suite...]
set -euo pipefail
folder=$(realpath "$1")
suites=("${@:2}")
((${#suites[@]} > 0)) || suites=(base io wfst hmm decoder feat chain cudamatrix nnet3 train released)
source=$(realpath "$(dirname "$0")/../..")
cmake --build "$folder/build" --parallel "${JOBS:-1}" --target "${suites[@]/%/-test}"

# Doppio uses only NEON, and qemu is much slower with the extensions of later processors.
export QEMU_LD_PREFIX=$folder/root QEMU_CPU=cortex-a72
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The host's shell cannot start an ARM program, so the tests get a script for each tool.
export DOPPIO_EMULATED_BIN=$scratch/bin
mkdir bin
for tool in "$folder"/build/bin/*; do
  printf '#!/usr/bin/env bash\nexec qemu-aarch64 %q "$@"\n' "$tool" >"bin/${tool##*/}"
done
chmod +x bin/*
failed=()
for suite in "${suites[@]}"; do
  echo "== $suite"
  QEMU_SET_ENV=LD_LIBRARY_PATH=/opt/ffmpeg/lib qemu-aarch64 "$folder/build/tests/$suite-test" --gtest_brief=1 || failed+=("$suite")
done

echo "== the wheel"
wheel=$(echo "$folder"/*.whl)
platform=${wheel##*-}
"$("$source/tools/install-python.sh" wheel "$source/tools/wheel/requirements.txt")/pip" install --quiet \
  --disable-pip-version-check --target site --only-binary=:all: --platform="${platform%.whl}" \
  --platform=manylinux_2_28_aarch64 "$wheel"
samples=$source/tests/released/0.2.0-published
sox "$samples/../inputs/u1.wav" u1.flac
said=$(PYTHONPATH=site qemu-aarch64 "$folder/root/usr/bin/python3" -c \
  'import doppio, sys; print(doppio.Model(sys.argv[1]).transcribe("u1.flac").text)' "$samples/published")
grep -x "u1-1 $said" "$samples/expected/26.txt" || failed+=(wheel)

((${#failed[@]} == 0)) || { echo "Failed under qemu: ${failed[*]}" >&2 && exit 1; }
echo "All passed under qemu"

#!/usr/bin/env bash
# Makes the folder of "make gpu-check": the tests, the timings, some speech, and every library that they need but glibc and NVIDIA's.
#
# usage: bench/gpu/make-folder.sh <build folder>
#   WIDTH sets that of the timed network.
set -euo pipefail
build=$(realpath "${1:?usage: $0 <build folder>}")
cd "$(dirname "$0")/.."
if [[ ! -f $build/lib/libdoppio-cuda.so ]]; then
  echo "$0: this build has no CUDA back end; it needs nvcc 12 or later" >&2
  exit 1
fi

folder=$build/gpu-check
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage"/{bin,lib,tests,bench}
cp -a "$build"/bin/. "$stage/bin"
cp "$build"/lib/libdoppio{,-tools,-openfst,-cuda}.so "$stage/lib"
cp "$build"/tests/{cudamatrix,chain,gpu,nnet3}-test "$stage/tests"
cp "$build/bench/time-gpu" "$stage/bench"
strip "$stage"/{lib,tests,bench}/*
ldd "$build"/lib/libdoppio{,-openfst}.so "$build/tests/gpu-test" | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -vE '/lib(doppio|c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so' | xargs cp -L -t "$stage/lib"

cp torch_peer.py workloads.py "$stage"
python3 -B - "$stage" "${WIDTH:-1536}" <<'PYTHON'
import sys
from pathlib import Path
from workloads import LSTM_CONTEXT, Tdnnf, lstmp_config, tdnnf_config

stage, shape = Path(sys.argv[1]), Tdnnf(int(sys.argv[2]))
(stage / "natural.config").write_text(tdnnf_config(shape))
(stage / "lf-mmi.config").write_text(tdnnf_config(shape, lf_mmi=True))
(stage / "lstmp.config").write_text(lstmp_config())
(stage / "network.txt").write_text(f"{shape.width} {shape.context()} {LSTM_CONTEXT}\n")
PYTHON
# LinearComponent cannot do without natural gradient.
sed -E 's/type=NaturalGradient/type=/; s/type=LinearComponent/type=TdnnComponent time-offsets=0 use-bias=false/
        s/type=TdnnComponent/& use-natural-gradient=false/
        s/ orthonormal-constraint=-1//' "$stage/natural.config" >"$stage/plain.config"

printf 'input-node name=input dim=1\noutput-node name=output input=input\n' |
  "$build/bin/nnet3-init" --print-args=false - "$stage/small.raw" 2>/dev/null

# The prompts of under three seconds, from the corpus of "make demo".
(
  cd ../egs/prompts/s5
  utils/unpack_packages.sh "$build/prompts" "asterisk-core-sounds-en asterisk-core-sounds-en-wav pocketsphinx-en-us"
  local/prepare_data.sh "$build/prompts" "$build/prompts/data" >/dev/null
)
mkdir "$stage/prompts"
cp "$build"/prompts/data/lexicon.txt "$build"/prompts/usr/share/doc/asterisk-core-sounds-en/copyright "$stage/prompts"
while read -r id path; do
  (($(stat -L -c %s "$path") < 48000)) || continue
  cp -L "$path" "$stage/prompts/$id.wav"
  echo "$id prompts/$id.wav"
done <"$build/prompts/data/train/wav.scp" >"$stage/prompts/wav.scp"
awk 'NR == FNR { kept[$1]; next } $1 in kept' "$stage/prompts/wav.scp" "$build/prompts/data/train/text" >"$stage/prompts/text"

rm -rf "$folder"
mkdir "$folder"
tar -czf "$folder/programs.tar.gz" -C "$stage" .
cp gpu/run.sh "$folder"
echo "Doppio $(git describe --always --dirty 2>/dev/null || echo "of unknown revision")" >"$folder/version.txt"
echo "Made $folder ($(du -sh "$folder" | cut -f1)). Copy it to a machine with a GPU, and run its run.sh."

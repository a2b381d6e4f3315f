#!/usr/bin/env bash
# Tries each way of installing Doppio as a new user would: the last commit through pip, and then the wheel and the Debian
# package in a minimal Debian, which needs root. Each trains on spoken digits and transcribes; see use.sh.
#
# usage: tests/packages/run.sh <build folder> [git] [minimal]
set -euo pipefail
build=$(realpath "$1")
ways=" ${*:2} "
(($# > 1)) || ways=" git minimal "
source=$(realpath "$(dirname "$0")/../..")
shared=$(realpath "${DOPPIO_SHARED:-$source/../shared}")
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
chmod a+rx "$scratch"
cd "$scratch"

mkdir -p stage/{train,test}
for file in "$shared"/corpora/fsdd/recordings/*_{?,1[0-4]}.wav; do
  name=$(basename "$file" .wav)
  part=$( ((${name##*_} < 2)) && echo test || echo train)
  cp "$file" "stage/$part"
  echo "${name%%_*}" >"stage/$part/$name.txt"
done
cp -rL "$("$shared/tools/get-vosk-model")" stage/english
transcripts=("$shared"/corpora/librispeech/test/*/*/*.trans.txt)
mkdir stage/talk
head -n 10 "${transcripts[0]}" | while read -r id words; do
  ffmpeg -nostdin -loglevel error -i "${transcripts[0]%/*}/$id.flac" "stage/talk/$id.mp3"
  echo "$words" >"stage/talk/$id.txt"
done
cp "$source/tests/packages/use.sh" stage

if [[ $ways == *" git "* ]]; then
  echo "== pip, from a git URL"
  python3 -m venv venv
  venv/bin/pip install --quiet --disable-pip-version-check --no-cache-dir "git+file://$source"
  PATH=$scratch/venv/bin:/usr/bin:/bin stage/use.sh python
fi

if [[ $ways == *" minimal "* ]]; then
  python3 -m venv fetcher
  fetcher/bin/pip download --quiet --disable-pip-version-check --dest stage/wheels "$build"/wheel/*.whl
  cp "$build"/doppio_*.deb stage
  cat >stage/inside.sh <<'END'
set -eu
echo "== the wheel, in a minimal Debian"
python3 -m venv /venv
/venv/bin/pip install --quiet --no-index /stage/wheels/*.whl
PATH=/venv/bin:/usr/bin:/bin /stage/use.sh python
echo "== the Debian package, there too"
apt-get install -qq --yes --no-install-recommends /stage/doppio_*.deb >/dev/null
PATH=/usr/bin:/bin /stage/use.sh
END
  # shellcheck source=/dev/null
  release=$(. /etc/os-release && echo "$VERSION_CODENAME")
  # shellcheck disable=SC2016  # mmdebstrap gives a hook the root as $1.
  mmdebstrap --variant=minbase --include=python3-venv --customize-hook="copy-in stage /" \
    --customize-hook='chroot "$1" sh /stage/inside.sh' "$release" root
fi

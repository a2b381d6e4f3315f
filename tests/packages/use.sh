#!/usr/bin/env bash
# Uses the Doppio that is on the PATH, on the files that run.sh has put beside this one. With an argument, from Python too.
set -euo pipefail
cd "$(dirname "$0")"
rm -rf digits exported

# Fails unless the model gets at most this percentage of the corpus's words wrong.
expect_at_most() {
  nnet3-transcribe "$2" "$3" 2>&1 >"$3.hyp" | awk -v most="$1" '{ print } $1 == "%WER" { good = $2 <= most } END { exit !good }'
}

nnet3-fit --num-epochs=40 train digits 2>&1 | tail -n 3
expect_at_most 10 digits test
nnet3-export digits exported
expect_at_most 10 exported test
expect_at_most 20 english talk
(($# > 0)) || exit 0

python - <<'END'
from pathlib import Path

import doppio

files = sorted(Path("test").glob("*.wav"))
results = doppio.Model("digits").transcribe_all(files)
right = sum(result.text == file.name[0] for file, result in zip(files, results))
said = doppio.Model("english").transcribe(min(Path("talk").glob("*.mp3"))).text
print(f"{doppio.__file__}: {right} of {len(files)} digits; {said}")
assert right >= 0.9 * len(files) > 0
assert said.split() == Path("talk.hyp").read_text().splitlines()[0].split()[1:]
END

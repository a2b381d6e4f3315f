#!/usr/bin/env bash
# Times Doppio beside Kaldi. "make bench" calls this; BENCH_FLAGS goes to compare.py, which see.
set -euo pipefail
read -r -a flags <<<"${BENCH_FLAGS:-}"
exec python3 "$(dirname "$0")/compare.py" "${flags[@]}" "$@"

#!/usr/bin/env bash
# Times Doppio beside Kaldi, for "make bench". With BENCH_FLAGS, which goes to compare.py, it runs only that.
set -euo pipefail
cd "$(dirname "$0")"
read -r -a flags <<<"${BENCH_FLAGS:-}"
"$(../tools/install-python.sh bench requirements.txt)/python" -B compare.py "${flags[@]}"
((${#flags[@]} > 0)) || { printf '\nFeatures of the AN4 corpus, 1 thread\n' && features/run.sh; }

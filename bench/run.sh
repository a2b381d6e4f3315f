#!/usr/bin/env bash
# Times Doppio beside its peers, for "make bench". With BENCH_FLAGS, it runs only compare.py with them, or only
# published.py if their first word is "published".
set -euo pipefail
cd "$(dirname "$0")"
read -r -a flags <<<"${BENCH_FLAGS:-}"
python=$(../tools/install-python.sh bench requirements.txt)/python
if [[ ${flags[0]:-} == published ]]; then exec "$python" -B published.py "${flags[@]:1}"; fi
"$python" -B compare.py "${flags[@]}"
((${#flags[@]} > 0)) || { printf '\nFeatures of the AN4 corpus, 1 thread\n' && features/run.sh && "$python" -B published.py; }

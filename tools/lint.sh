#!/usr/bin/env bash
# Runs every linter over the given files, or over the whole tree, and fails if any of them objects.
# With --format, rewrites the files in the project's format instead.
#
# usage: tools/lint.sh [--format] [file...]
set -euo pipefail
cd "$(dirname "$0")/.."

format=false
if [[ ${1:-} == --format ]]; then
  format=true
  shift
fi

files=("$@")
((${#files[@]} > 0)) || mapfile -t files < <(git ls-files --cached --others --exclude-standard)

cxx=() c=() shell=() python=() typed=()
for file in "${files[@]}"; do
  [[ -f $file && ! -L $file ]] || continue
  case $file in
    *.cc | *.h | *.cu | *.cuh) cxx+=("$file") ;;
    *.c) c+=("$file") ;;
    *.sh | .ci/run) shell+=("$file") ;;
    tests/*.py) python+=("$file") ;;
    *.py | *.pyi) python+=("$file") typed+=("$file") ;;
  esac
done
if ((${#cxx[@]} + ${#c[@]} + ${#shell[@]} + ${#python[@]} == 0)); then
  echo "$0: no C, C++, shell or Python file to check" >&2
  exit 1
fi

((${#python[@]} == 0)) || venv=$(tools/install-python.sh lint tools/lint-requirements.txt)

if $format; then
  ((${#cxx[@]} + ${#c[@]} == 0)) || clang-format-14 -i "${cxx[@]}" "${c[@]}"
  ((${#python[@]} == 0)) || "$venv/ruff" format "${python[@]}"
  exit 0
fi

failed=()
check() {
  local name=$1
  shift
  echo "== $name"
  "$@" || failed+=("$name")
}

check layers tools/check-layers.py
((${#shell[@]} == 0)) || check shellcheck shellcheck --external-sources --source-path=SCRIPTDIR "${shell[@]}"
if ((${#python[@]} > 0)); then
  check ruff "$venv/ruff" check --no-cache "${python[@]}"
  check ruff-format "$venv/ruff" format --no-cache --diff "${python[@]}"
fi
if ((${#typed[@]} > 0)); then
  libraries=$(tools/install-python.sh python tests/python/requirements.txt)
  check mypy env MYPYPATH=python "$venv/mypy" --strict --ignore-missing-imports --allow-subclassing-any \
    --cache-dir=/dev/null --python-executable="$libraries/python" "${typed[@]}"
fi
if ((${#c[@]} > 0)); then
  check clang-format clang-format-14 --dry-run --Werror "${c[@]}"
  check clang-tidy clang-tidy-14 --quiet "${c[@]}" -- -std=c99 -Isrc/api
fi
if ((${#cxx[@]} > 0)); then
  check clang-format clang-format-14 --dry-run --Werror "${cxx[@]}"
  check clang-tidy python3 tools/tidy.py --build "${BUILD:-build}" --jobs "${JOBS:-1}" "${cxx[@]}"
fi

if ((${#failed[@]} > 0)); then
  echo "Lint failed: ${failed[*]}" >&2
  exit 1
fi
echo "Lint passed"

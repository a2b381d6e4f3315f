#!/usr/bin/env bash
# Writes docs/components.md and docs/tools.md from the declarations in the built tools.
# With --check, writes nothing, and fails if either is out of date.
#
# usage: tools/generate-docs.sh [--check] <bin folder>
set -euo pipefail
shopt -s inherit_errexit

check=false
if [[ ${1:-} == --check ]]; then
  check=true
  shift
fi
bin=$(realpath "${1:?usage: $0 [--check] <bin folder>}")
cd "$(dirname "$0")/../docs"
export LC_ALL=C

components() {
  cat <<'TEXT'
# Components

`make docs` writes this page from the components' declarations, and `nnet3-component-help <type>` prints one section.
A type and its keys go on a config line, as in `component name=a type=TdnnComponent input-dim=40 ...`. x is a row of the
input, and y of the output. [Networks and training](training.md) has a whole network.
TEXT
  "$bin/nnet3-component-help" --print-args=false
}

# One tool's --help as a section.
section() {
  "$bin/$1" --help 2>&1 | awk -v tool="$1" '
    /^Standard options:/ { done = 1 }
    done || /^Options:/ || !NF { next }
    !started { printf "\n## %s\n\n", tool; started = 1 }
    sub(/^Usage: +/, "") { printf "\n```sh\n%s\n", $0; next }
    sub(/^Example: +/, "") { printf "%s\n```\n", $0; next }
    !/^  --/ { print; next }
    /: Accepted for Kaldi.s scripts; has no effect/ {
      name = $1
      sub(/\..*/, ".*", name)
      if (!seen[name]++) ignored = ignored (ignored ? ", " : "") "`" name "`"
      next
    }
    {
      if (!rows++) print "\n| Flag | Default | Meaning |\n|---|---|---|"
      help = value = $0
      sub(/^[^:]*: /, "", help)
      sub(/ \([a-z]+, default = .*$/, "", help)
      sub(/.*, default = /, "", value)
      gsub(/\)$|"/, "", value)
      gsub(/[|<*]/, "\\\\&", help)
      printf "| `%s` | %s | %s |\n", $1, value, help
    }
    END { if (ignored) printf "\nAccepted for Kaldi%ss scripts, with no effect: %s.\n", "\047", ignored }'
}

tools() {
  cat <<'TEXT'
# Tools

`make docs` writes this page from each tool's `--help`. Flags come before the arguments, as `--name=value`. Every tool also
takes `--config` (a file of flags), `--help`, `--print-args`, `--verbose` and `--version`. [Files](files.md) explains
rspecifiers, wspecifiers and pipes.
TEXT
  for tool in $("$bin/doppio" | tail -n +3 | sort); do section "$tool"; done
}

status=0
publish() {
  if ! $check; then
    printf '%s\n' "$2" >"$1"
  elif ! diff -u "$1" - <<<"$2"; then
    echo "docs/$1 is out of date; run \"make docs\"" >&2
    status=1
  fi
}

text=$(components)
publish components.md "$text"
text=$(tools)
publish tools.md "$text"
exit $status

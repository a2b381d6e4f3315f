# shellcheck shell=bash
# A recipe's path.sh is a link to this file. It puts Doppio's tools first on the PATH.
DOPPIO_BIN=${DOPPIO_BIN:-$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../../build/bin}
[[ -x $DOPPIO_BIN/doppio ]] || echo "There are no tools in $DOPPIO_BIN: run make first, or set DOPPIO_BIN" >&2
export PATH=$DOPPIO_BIN:$PATH
export LC_ALL=C # Tables are sorted bytewise.

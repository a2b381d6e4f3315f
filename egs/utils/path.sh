# shellcheck shell=bash
# A recipe's path.sh is a link to this file. It puts Doppio's tools first on the PATH.
# They are looked for in the source tree, in an installed tree, and then on the PATH.
_utils=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
for _bin in "$_utils/../../build/bin" "$_utils/../../../../bin" "$(dirname "$(command -v doppio || echo .)")"; do
  [[ -n ${DOPPIO_BIN:-} || ! -x $_bin/doppio ]] || DOPPIO_BIN=$_bin
done
DOPPIO_BIN=${DOPPIO_BIN:-$_utils/../../build/bin}
unset _utils _bin
[[ -x $DOPPIO_BIN/doppio ]] || echo "There are no tools in $DOPPIO_BIN: run make first, or set DOPPIO_BIN" >&2
export PATH=$DOPPIO_BIN:$PATH
export LC_ALL=C # Tables are sorted bytewise.

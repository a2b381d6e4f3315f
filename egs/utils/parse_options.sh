# shellcheck shell=bash
# Source this after giving every option its default in a variable. It takes "--some-name value" and "--some-name=value"
# from the front of the script's arguments, sets some_name, and leaves the other arguments in "$@".
# An option whose default is true or false takes only those. --help prints the script down to the line that sources this.
#
# It also defines: die <message>; expect_arguments <found> <wanted> <synopsis>; and expect_integers and expect_numbers
# <variable>..., which must come before any arithmetic on an option, since both bash and awk would run code in it.

die() {
  echo "$0: $*" >&2
  exit 1
}

expect_arguments() {
  (($1 == $2)) || die "expected $2 arguments, found $1. Usage: $0 [options] $3 (see --help)"
}

expect_integers() {
  local _each
  for _each in "$@"; do
    [[ ${!_each} =~ ^(0|-?[1-9][0-9]*)$ ]] || die "${_each//_/-} is '${!_each}', but must be a whole number"
  done
}

expect_numbers() {
  local _each
  for _each in "$@"; do
    [[ ${!_each} =~ ^-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$ ]] ||
      die "${_each//_/-} is '${!_each}', but must be a number"
  done
}

while [[ ${1:-} == --* ]]; do
  _option=${1%%=*}
  _name=${_option#--}
  _name=${_name//-/_}
  if [[ $1 == -- ]]; then
    shift
    break
  elif [[ $1 == --help ]]; then
    [[ -f $0 ]] && _value=$0 || _value=${0##*/} # A recipe has moved to its own folder by now.
    sed -E '1d; /^\. .*parse_options/,$d; /^(# shellcheck|set|cd|\.) /d; s/^# ?//' "$_value"
    exit 0
  elif [[ ! $_name =~ ^[a-z][a-z0-9_]*$ || ! -v $_name ]]; then
    die "there is no option $_option; --help lists them"
  elif [[ $1 == *=* ]]; then
    _value=${1#*=}
    shift
  else
    (($# > 1)) || die "$_option needs a value"
    _value=$2
    shift 2
  fi
  if [[ ${!_name} =~ ^(true|false)$ && ! $_value =~ ^(true|false)$ ]]; then
    die "$_option is '$_value', but must be true or false"
  fi
  printf -v "$_name" %s "$_value"
done
unset _option _name _value

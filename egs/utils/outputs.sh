# shellcheck shell=bash
# For scripts that write files. Source it after parse_options.sh.
#
#   begin_update "$dir"
#   depend_on "$lang/words.txt"
#   some-tool "$lang/words.txt" "$staged/result"
#   commit_update
#
# Until commit_update the folder stays as it was, apart from logs. replace.sh says what happens then.

# shellcheck source=paths.sh
. "${BASH_SOURCE[0]%/*}/paths.sh"
# shellcheck source=replace.sh
. "${BASH_SOURCE[0]%/*}/replace.sh"

_folder='' _run='' _inputs=() _input_stamps=()

# begin_update <folder>: makes and locks the folder, on descriptor 9. What is written under $staged will take the same name
# in the folder, and $scratch is for temporary files. Each run has its own, since the jobs of a killed one may live on.
begin_update() {
  end_update
  _folder=$1
  as_folders _folder
  [[ ! -L $_folder/$_state ]] || die "$_folder/$_state must not be a symbolic link"
  mkdir -p "$_folder/$_state"
  exec 9>>"$_folder/$_state/lock"
  flock --nonblock 9 || die "another run is using $_folder; wait for it to end, or choose another folder"
  _uninterrupted _finish_replacing "$_folder"
  expect_whole "$_folder"
  rm -rf "$_folder/$_state"/run.*
  _run=$_state/run.$$-$RANDOM
  trap end_update EXIT
  staged=$_folder/$_run/update/files scratch=$_folder/$_run/scratch
  mkdir -p "$staged" "$scratch"
  [[ $_folder != *\|* ]] || use_listable_paths # The tools write to no name with a '|'.
}

# Drops what is not committed, and unlocks the folder. The end of the script does that too.
end_update() {
  [[ -n $_run ]] || return 0
  rm -rf "${_folder:?}/$_run" || true
  _run='' _inputs=() _input_stamps=()
  exec 9>&-
}

# Respells $staged and $scratch for use in "ark,scp:".
use_listable_paths() {
  local folder
  listable_path folder "$_folder" "$_folder"
  staged=$folder/$_run/update/files scratch=$folder/$_run/scratch
}

# final_script <scp>...: prints scripts of staged archives, with the names that those will have.
final_script() { LC_ALL=C sed "s|/$_run/update/files/|/|" "$@"; }

# is_unchanged <name>: whether the staged file has the same bytes as the one that it will replace.
is_unchanged() { cmp -s "$staged/$1" "$_folder/$1"; }

# expect_whole <folder>...
expect_whole() {
  local folder
  for folder in "$@"; do
    [[ ! -e $folder/INCOMPLETE ]] || die "$folder has a file called INCOMPLETE: $(head -n 1 "$folder/INCOMPLETE")"
  done
}

# depend_on <file>...: these must be in whole folders, and commit_update fails if another run has replaced one meanwhile.
depend_on() {
  local file folder
  for file in "$@"; do
    _inputs+=("$file") _input_stamps+=("$(_stamp -L "$file")")
    parent_folder folder "$file"
    expect_whole "$folder"
    [[ -s $file ]] || die "$file is missing or empty"
  done
}

# commit_update [--sweep <pattern>]... [<outdated name>...]: gives the staged files their names. The outdated files, which
# would be wrong beside the new ones, go too. So do those that match a pattern, but only if a script wrote them.
# shellcheck disable=SC2120
commit_update() {
  local input patterns=() update=$_folder/$_run/update
  for input in "${!_inputs[@]}"; do
    [[ $(_stamp -L "${_inputs[input]}") == "${_input_stamps[input]}" ]] ||
      die "${_inputs[input]} changed while it was in use, so $_folder is as it was; run this again"
  done
  expect_whole "$_folder"
  while [[ ${1:-} == --sweep ]]; do patterns+=("$2") && shift 2; done
  { printf '%s\0' "$@" && _list_made "$_folder" "${patterns[@]}"; } >"$update/outdated"
  _prepare_replacing "$_folder" "$update"
  _uninterrupted _start_replacing "$_folder" "$update"
  mkdir -p "$staged"
}

# save <file> <command>...: puts the command's output in the file, if it succeeds.
save() (
  _run=''
  parent_folder folder "$1"
  begin_update "$folder"
  "${@:2}" >"$staged/${1##*/}" 9>&-
  commit_update
)

# Runs a function out of the reach of signals. One that arrives meanwhile ends the script afterwards.
_uninterrupted() {
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  (
    trap '' HUP INT TERM PIPE
    "$@"
  )
  trap - HUP INT TERM
}

# shellcheck shell=bash
# How outputs.sh replaces several files of a folder together. It keeps these in <folder>/.doppio-steps:
#
#   lock
#   made     the size, time and name of each file that a script wrote. A file that differs from this is the user's, and is
#            moved to .backup/1, .backup/2, ... where a script's own would be deleted.
#   run.*    the work of one run
#   ready    a whole, synced update: files/, the list of outdated names, and the next "made"
#
# All old files leave before the first new one comes, so the two never stand together, and meanwhile the folder has a file
# called INCOMPLETE. Each move can be repeated, so after SIGKILL or a power cut the next writer finishes them.

_state=.doppio-steps
_stamp_format='%s:%T@'

# _stamp -P|-L <file>
_stamp() { find "$1" "$2" -maxdepth 0 -printf "$_stamp_format" 2>/dev/null || true; }

# _read_made <folder>: fills the caller's array "made".
_read_made() {
  local LC_ALL=C entry
  [[ -f $1/$_state/made ]] || return 0
  while IFS= read -rd '' entry; do
    [[ /${entry#* }/ == */../* ]] || made[${entry#* }]=${entry%% *}
  done <"$1/$_state/made"
}

# _list_made <folder> <pattern>...: prints the matching files that are as a script wrote them.
_list_made() {
  local -A made=()
  local name pattern
  _read_made "$1"
  for name in "${!made[@]}"; do
    for pattern in "${@:2}"; do
      # shellcheck disable=SC2053
      if [[ $name == $pattern && $(_stamp -P "$1/$name") == "${made[$name]}" ]]; then printf '%s\0' "$name"; fi
    done
  done
}

# _prepare_replacing <folder> <update>: all that needs room on the disk, and so may fail.
_prepare_replacing() {
  local -A made=()
  local name
  _read_made "$1"
  {
    for name in "${!made[@]}"; do
      [[ ! -e $1/$name || -e $2/files/$name ]] || printf '%s %s\0' "${made[$name]}" "$name"
    done
    find "$2/files" ! -type d -printf "$_stamp_format %P\0"
  } >"$2/made"
  while IFS= read -rd '' name; do
    [[ ! -f $1/$name ]] || chmod --reference="$1/$name" "$2/files/$name"
  done < <(find "$2/files" -type f -printf '%P\0')
  echo "${0##*/} was stopped while it replaced the files of this folder; run it again" >"$2/INCOMPLETE"
  stat -c '%i %W' "$2" >"$2/identity"
  find "$2" ! -type l -exec sync {} +
}

# _start_replacing <folder> <update>
_start_replacing() {
  mv -T "$2" "$1/$_state/ready"
  sync "$1/$_state"
  _finish_replacing "$1"
}

# _finish_replacing <folder>
_finish_replacing() {
  local folder=$1 ready=$1/$_state/ready backup='' name names subfolders outdated=()
  local -A made=()
  [[ -d $ready ]] || return 0
  # A folder from elsewhere must not have files moved for it, perhaps through symbolic links.
  stat -c '%i %W' "$ready" | cmp -s - "$ready/identity" ||
    die "$folder is a copy of a half-written folder; remove $ready and any $folder/INCOMPLETE, and make its files again"
  _read_made "$folder"
  mapfile -d '' names < <(find "$ready/files" ! -type d -printf '%P\0')
  mapfile -d '' subfolders < <(find "$ready/files" -mindepth 1 -type d -printf '%P\0')

  if [[ -f $ready/outdated ]]; then
    while IFS= read -rd '' name; do
      [[ -z $name || ! -e $folder/$name ]] || outdated+=("$name")
    done <"$ready/outdated"
    if ((${#names[@]} + ${#outdated[@]} > 1)); then # One file alone needs only a rename.
      [[ ! -f $ready/INCOMPLETE ]] || mv -T "$ready/INCOMPLETE" "$folder/INCOMPLETE"
      _sync_folders
      for name in "${outdated[@]}" "${names[@]}"; do
        _back_up_if_users "$name"
        [[ ! -e $folder/$name ]] || rm -f "$folder/$name"
      done
      _sync_folders
    fi
    rm "$ready/outdated"
    sync "$ready"
  fi

  for name in "${subfolders[@]}"; do
    [[ -d $folder/$name ]] || _back_up_if_users "$name"
    mkdir -p "$folder/$name"
  done
  for name in "${names[@]}"; do
    _back_up_if_users "$name"
    mv -fT "$ready/files/$name" "$folder/$name"
  done
  [[ ! -f $ready/made ]] || mv -fT "$ready/made" "$folder/$_state/made"
  _sync_folders
  [[ -f $ready/INCOMPLETE ]] || rm -f "$folder/INCOMPLETE"
  mv -T "$ready" "$folder/$_state/run.done-$BASHPID"
  sync "$folder" "$folder/$_state"
  rm -rf "$folder/$_state/run.done-$BASHPID"
}

# These two work on the variables of _finish_replacing.
_sync_folders() {
  local each found=("$folder")
  for each in "${subfolders[@]}"; do [[ ! -d $folder/$each ]] || found+=("$folder/$each"); done
  sync "${found[@]}"
}

_back_up_if_users() {
  local old=$folder/$1 number=1 parent
  [[ -e $old || -L $old ]] || return 0
  if [[ -f $old && ! -L $old ]]; then
    if [[ $(_stamp -P "$old") == "${made[$1]:-none}" ]] || cmp -s "$old" "$ready/files/$1"; then return 0; fi
  fi
  if [[ -z $backup ]]; then
    while [[ -e $folder/.backup/$number ]]; do number=$((number + 1)); done
    backup=$folder/.backup/$number
  fi
  parent_folder parent "$backup/$1"
  mkdir -p "$parent"
  mv -T "$old" "$backup/$1"
  sync "$parent" "$backup" "$folder/.backup"
  echo "$0: $old is not known to be a script's work, so it is kept as $backup/$1" >&2 || true
}

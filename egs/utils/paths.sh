# shellcheck shell=bash
# Folders of any name. These functions set variables, since $(...) would drop a line break from the end of a name.

# as_folders <variable>...: spells each name so that no program takes it for an option, an assignment or a command.
as_folders() {
  local LC_ALL=C _each _path
  for _each in "$@"; do
    _path=${!_each}
    [[ -n $_path ]] || die "the name of a folder is empty"
    while [[ $_path == ?*/ ]]; do _path=${_path%/}; done
    [[ $_path == /* || ${_path%%/*} =~ ^[._[:alnum:]][-._[:alnum:]]*$ ]] || _path=./$_path
    printf -v "$_each" %s "$_path"
  done
}

# as_files <variable>...: the same for those that name a file. The others stay, since a tool may know them, as it does '-'.
as_files() {
  local _file
  for _file in "$@"; do
    if [[ ${!_file} != - && -e ${!_file} ]]; then as_folders "$_file"; fi
  done
}

# parent_folder <variable> <path>
parent_folder() { IFS= read -rd '' "$1" < <(dirname -z -- "$2"); }

# absolute_path <variable> <path>
absolute_path() { IFS= read -rd '' "$1" < <(realpath -zm -- "$2"); }

# listable_path <variable> <folder> <output folder>: an absolute name of the folder that can stand in an scp file and in
# "ark,scp:". Those have no way to quote a line break, ',' or '|', so a folder with one gets a symbolic link. That goes in
# the output folder, or the nearest folder above it whose own name will do.
listable_path() {
  local LC_ALL=C _target _home _sum _unlistable='[,|[:cntrl:]]'
  absolute_path _target "$2"
  if [[ $_target =~ $_unlistable ]]; then
    absolute_path _home "$3"
    while [[ $_home =~ $_unlistable ]]; do _home=${_home%/*}; done
    _sum=$(printf %s "$_target" | sha256sum)
    _home+=/.doppio-link-${_sum:0:16}
    [[ $_home -ef $_target ]] || ln -sT "$_target" "$_home" ||
      die "an scp file cannot hold the name ${_target@Q}, and the link $_home cannot be made; rename the folder"
    _target=$_home
  fi
  printf -v "$1" %s "$_target"
}

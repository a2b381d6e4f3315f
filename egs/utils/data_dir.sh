# shellcheck shell=bash
# For scripts that make data directories. Source it after commands.sh and outputs.sh.

# print_spk2utt <utt2spk>
print_spk2utt() {
  clean_lines "$1" |
    awk '{ list[$2] = list[$2] " " $1 } END { for (speaker in list) print speaker list[speaker] }' | LC_ALL=C sort
}

# commit_data_dir [arguments of commit_update]: adds spk2utt to the staged wav.scp and utt2spk, and commits them. Features
# and statistics of other audio or speakers are outdated.
# shellcheck disable=SC2120
commit_data_dir() {
  local outdated=()
  # shellcheck disable=SC2154
  print_spk2utt "$staged/utt2spk" >"$staged/spk2utt"
  is_unchanged utt2spk || outdated=(cmvn.scp)
  is_unchanged wav.scp || outdated=(feats.scp utt2num_frames cmvn.scp)
  commit_update "$@" "${outdated[@]}"
}

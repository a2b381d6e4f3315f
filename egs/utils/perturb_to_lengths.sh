#!/usr/bin/env bash
# Makes a data directory with a copy of each utterance at each speed. The copies have one of a few lengths, as
# flat-start training needs. Their audio is written to <new-data>/wav, and utt2uniq names their originals.
#
# usage: utils/perturb_to_lengths.sh [options] <data> <new-data>
set -euo pipefail

speeds="0.9 1.0 1.1"
length_ratio=1.12 # Of each allowed length to the one before. A copy's speed is off by up to its square root.
frame_subsampling_factor=3
cmd=utils/run_local.sh

# shellcheck source=parse_options.sh
. utils/parse_options.sh
# shellcheck source=commands.sh
. utils/commands.sh
# shellcheck source=outputs.sh
. utils/outputs.sh
# shellcheck source=data_dir.sh
. utils/data_dir.sh
expect_arguments $# 2 "<data> <new-data>"
data=$1 new=$2
as_folders data new
export LC_ALL=C

expect_whole "$data"
for file in wav.scp utt2spk text; do [[ -s $data/$file ]] || die "$data/$file is missing or empty"; done
audio=scp:$data/wav.scp
[[ ! -e $data/segments ]] || audio=$(with_segments "$data" "$data/segments")
[[ ! $data -ef $new ]] || die "the new data directory must not be the old one"
read -ra factors <<<"$speeds"
((${#factors[@]} > 0)) || die "--speeds is empty"
for speed in "${factors[@]}"; do expect_numbers speed; done
begin_update "$new"
use_listable_paths
mkdir "$staged/wav"

for job in "${!factors[@]}"; do
  printf -- '--speed=%s\n--prefix=sp%s-\n' "${factors[job]}" "${factors[job]}" >"$scratch/speed.$((job + 1)).conf"
done
submit "$JOB=1:${#factors[@]}" "$new/wav/log/perturb.$JOB.log" wav-perturb-to-lengths --config="$scratch/speed.$JOB.conf" \
  --length-ratio="$length_ratio" --frame-subsampling-factor="$frame_subsampling_factor" "$audio" \
  "ark,scp:$staged/wav/wav.$JOB.ark,$scratch/wav.$JOB.scp"
final_script "$scratch"/wav.*.scp | sort >"$staged/wav.scp"

# copies <table> <awk action>: the action for each line and each speed, whose prefix is in p.
copies() {
  for speed in "${factors[@]}"; do
    clean_lines "$data/$1" | awk -v p="sp$speed-" "{ $2 }"
  done | sort
}
# shellcheck disable=SC2016
{
  copies text '$1 = p $1; print' >"$staged/text"
  copies utt2spk 'print p $1, p $2' >"$staged/utt2spk"
  copies utt2spk 'print p $1, $1' >"$staged/utt2uniq"
}
commit_data_dir --sweep 'wav/wav.*.ark' segments feats.scp cmvn.scp utt2num_frames
echo "$new: $(wc -l <"$new/wav.scp") copies at speeds near $speeds"

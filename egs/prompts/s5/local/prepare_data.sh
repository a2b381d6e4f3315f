#!/usr/bin/env bash
# Makes <data>/lexicon.txt and four data directories. Every tenth usable prompt goes to test and the others to train.
# For trying settings, every ninth of train goes to dev and the others to train_nodev.
#
# usage: local/prepare_data.sh <corpus> <data>
set -euo pipefail

# shellcheck source=../../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../../utils/outputs.sh
. utils/outputs.sh
# shellcheck source=../../../utils/data_dir.sh
. utils/data_dir.sh
expect_arguments $# 2 "<corpus> <data>"
share=$1/usr/share data=$2
as_folders share data
export LC_ALL=C

transcripts=$share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz
dictionary=$share/pocketsphinx/model/en-us/cmudict-en-us.dict
audio=$share/asterisk/sounds/en_US_f_Allison
for path in "$transcripts" "$dictionary" "$audio"; do [[ -e $path ]] || die "$path is missing"; done
begin_update "$data"
listable_path audio "$audio" "$data"
: >"$staged/dropped.txt"

# Lines of "name word word ...". Brackets hold notes, not speech. Digits, * and # are keys of the telephone.
gunzip -c "$transcripts" | sed -E '/^;/d; s/\[[^]]*\]|\([^)]*\)|<[^>]*>//g; s/\*/ star /g; s/#/ pound /g' |
  audio=$audio dropped=$staged/dropped.txt awk '
    BEGIN { audio = ENVIRON["audio"]; dropped = ENVIRON["dropped"] }
    BEGIN { split("zero one two three four five six seven eight nine", digits) }
    NR == FNR { known[$1]; next }
    !/:/ { next }
    {
      name = substr($0, 1, index($0, ":") - 1)
      $0 = tolower(substr($0, length(name) + 2))
      gsub(/[^a-z0-9\047]+/, " ")
      reason = NF == 0 ? "it is not speech" : ""
      for (i = 1; i <= NF; i++) {
        if ($i ~ /^[0-9]$/) $i = digits[$i + 1]
        if (!($i in known)) reason = "the dictionary lacks " $i
      }
      wav = audio "/" name ".wav"
      if ((getline first <wav) <= 0) reason = "it has no audio"
      close(wav)
      if (reason == "") { $1 = $1; print name, $0 } else print name ": " reason >dropped
    }' "$dictionary" - | sort >"$staged/prompts.txt"
(($(wc -l <"$staged/prompts.txt") >= 10)) || die "$transcripts has fewer than ten usable prompts"

awk 'NR == FNR { for (i = 2; i <= NF; i++) used[$i]; next }
  { word = $1; sub(/\([0-9]+\)$/, "", word) }
  word in used' "$staged/prompts.txt" "$dictionary" >"$staged/lexicon.txt"
commit_update

# write <name> <condition on the line number>
write() {
  local file
  begin_update "$data/$1"
  dir=$staged audio=$audio awk "$2"' {
    dir = ENVIRON["dir"]
    path = ENVIRON["audio"] "/" $1 ".wav"
    gsub("/", "-", $1)
    $1 = "allison-" $1
    print >(dir "/text")
    print $1, path >(dir "/wav.scp")
    print $1, "allison" >(dir "/utt2spk")
  }' "$data/prompts.txt"
  for file in text wav.scp utt2spk; do sort -o "$staged/$file" "$staged/$file"; done
  commit_data_dir
}
write test 'NR % 10 == 0'
write train 'NR % 10 != 0'
write dev 'NR % 10 == 5'
write train_nodev 'NR % 5 != 0'
echo "$data: $(wc -l <"$data/train/text") prompts to train on and $(wc -l <"$data/test/text") to test;" \
  "$data/dropped.txt says why $(wc -l <"$data/dropped.txt") were dropped"

#!/usr/bin/env bash
# Makes a lang directory from a lexicon with one "word phone phone ..." to a line.
#
# usage: utils/prepare_lang.sh [options] <lexicon> <lang>
set -euo pipefail

silence_phone=SIL
silence_probability=0.5
position_dependent_phones=true
with_probabilities=false # Each line has a probability after its word.
oov=                     # A word of the lexicon that stands in for the words that it lacks.
cmd=utils/run_local.sh

# shellcheck source=parse_options.sh
. utils/parse_options.sh
# shellcheck source=commands.sh
. utils/commands.sh
# shellcheck source=outputs.sh
. utils/outputs.sh
expect_arguments $# 2 "<lexicon> <lang>"
lexicon=$1 lang=$2
as_folders lang
as_files lexicon

begin_update "$lang"
submit "$lang/log/prepare_lang.log" prepare-lang --silence-phone="$silence_phone" \
  --silence-probability="$silence_probability" --position-dependent-phones="$position_dependent_phones" \
  --with-probabilities="$with_probabilities" --oov="$oov" "$lexicon" "$staged"
outdated=(oov.txt oov.int)
is_unchanged words.txt || outdated+=(G.fst) # Its labels are those of the old words.txt.
commit_update "${outdated[@]}"
echo "$lang: $(sed -n 's/.* with \([0-9]* words and [0-9]* phones\).*/\1/p' "$lang/log/prepare_lang.log")"

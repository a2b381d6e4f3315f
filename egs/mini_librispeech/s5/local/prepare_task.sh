# shellcheck shell=bash disable=SC2154
# For run.sh and fit.sh, whose options it reads. Source it after parse_options.sh.

downloads=train
if [[ $test == dev-clean-2 ]]; then
  downloads+=" dev"
elif [[ $test != speakers ]]; then
  die "--test is '$test', but must be dev-clean-2 or speakers"
fi
as_folders corpus
[[ -n $lexicon ]] || lexicon=$corpus/librispeech-lexicon.txt downloads+=" lexicon"
[[ -n $lm ]] || lm=$corpus/3-gram.pruned.3e-7.arpa.gz downloads+=" lm"
as_files lexicon lm

# Downloads what the corpus folder lacks, and makes data/train and data/dev.
prepare_task() {
  local flags speakers="2136 4640 669 7312"
  read -ra flags <<<"$download_opts"
  local/download.sh --parts "$downloads" "${flags[@]}" "$corpus"
  if [[ $test == speakers ]]; then
    local/prepare_data.sh --except "$speakers" "$corpus/LibriSpeech/train-clean-5" data/train
    local/prepare_data.sh --only "$speakers" "$corpus/LibriSpeech/train-clean-5" data/dev
  else
    local/prepare_data.sh "$corpus/LibriSpeech/train-clean-5" data/train
    local/prepare_data.sh "$corpus/LibriSpeech/dev-clean-2" data/dev
  fi
}

#include "lang/transcripts.h"
#include "lang/written-text.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void TextToIds(CommandLine& cli) {
  cli.Usage("Maps the words of transcripts to their ids. An utterance with a missing word is named and dropped.",
            "text-to-ids data/lang/words.txt ark:data/train/text ark:text.int");
  std::string oov_word;
  cli.Add(oov_word, "oov", "Put this word in place of missing ones, and keep their utterances");
  const auto [symbols, input, output] = cli.Parse("words.txt", "text-rspecifier", "ids-wspecifier");

  const wfst::SymbolTable words = wfst::ReadSymbolTable(symbols);
  const lang::WordIndex index(words);
  const std::optional<int32_t> oov = index.Find(oov_word);
  if (!oov_word.empty() && !oov) Fail("--oov: {} has no word '{}'", symbols, oov_word);
  io::TableWriter<std::vector<int32_t>> writer(output);
  Tally tally(input);
  int64_t patched = 0;
  for (const auto& [key, transcript] : io::TableReader<std::vector<std::string>>(input)) {
    std::vector<std::string> spoken;
    for (lang::WrittenWord& word : lang::FindWords(transcript, index)) spoken.push_back(std::move(word.text));
    const auto [ids, missing] = lang::MapTranscript(
        spoken, [&](const std::string& word) { return index.Find(word); }, oov);
    if (!missing.empty() && !oov) {
      tally.Skip(key, lang::DescribeMissingWords(missing));
      continue;
    }
    if (!missing.empty()) {
      ++patched;
      Warn("Using '{}' in '{}': {}", oov_word, key, lang::DescribeMissingWords(missing));
    }
    writer.Write(key, ids);
    tally.Done();
  }
  if (patched > 0) Warn("{} utterances have words that were replaced by '{}'", patched, oov_word);
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin

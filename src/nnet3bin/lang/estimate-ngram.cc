#include "base/unicode.h"
#include "lang/ngram-estimator.h"
#include "lang/written-text.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void EstimateNgram(CommandLine& cli) {
  cli.Usage("Estimates a Kneser-Ney language model from transcripts, and writes it as an ARPA file.",
            "estimate-ngram --order=3 --vocabulary=data/lang/words.txt ark:data/train/text lm.arpa");
  int32_t order = 3;
  std::string vocabulary;
  cli.Add(order, "order", "Length of the longest n-grams").Between(1, 10);
  cli.Add(vocabulary, "vocabulary", "Symbol table of words that get some probability even if no transcript has them");
  const auto [input, arpa] = cli.Parse("text-rspecifier", "arpa-out");

  Output output(arpa);
  lang::NgramEstimator estimator(order);
  const wfst::SymbolTable words = vocabulary.empty() ? wfst::SymbolTable() : wfst::ReadSymbolTable(vocabulary);
  const lang::WordIndex index(words);
  for (const auto& [id, word] : words.symbols()) estimator.AddWord(word);
  Tally tally(input);
  for (const auto& entry : io::TableReader<std::vector<std::string>>(input)) {
    std::vector<std::string> sentence;
    if (vocabulary.empty()) {
      const std::string line = NormalForm(Join(entry.value, " "));
      for (const std::string_view word : SplitWords(line)) sentence.emplace_back(word);
    } else {
      for (const lang::WrittenWord& word : lang::FindWords(entry.value, index)) {
        const std::optional<int32_t> id = index.Find(word.text);
        sentence.push_back(id ? words.Symbol(*id) : word.text);
      }
    }
    WithContext(input + ": utterance", entry.key, [&] { estimator.AddSentence(sentence); });
    tally.Done();
  }
  tally.RequireSome();
  const lang::NgramModel model = std::move(estimator).Estimate();
  lang::WriteArpa(output, model);
  output.Commit();
  Log("Estimated {} n-grams from {} transcripts.", model.ngrams.size(), tally.done());
}

}  // namespace doppio::nnet3bin

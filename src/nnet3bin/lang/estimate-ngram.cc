#include "lang/ngram-estimator.h"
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
  if (!vocabulary.empty()) {
    const wfst::SymbolTable words = wfst::ReadSymbolTable(vocabulary);
    for (const auto& [id, word] : words.symbols()) estimator.AddWord(word);
  }
  Tally tally(input);
  for (const auto& entry : io::TableReader<std::vector<std::string>>(input)) {
    WithContext(input + ": utterance", entry.key, [&] { estimator.AddSentence(entry.value); });
    tally.Done();
  }
  tally.RequireSome();
  const lang::NgramModel model = estimator.Estimate();
  lang::WriteArpa(output, model);
  output.Commit();
  Log("Estimated {} n-grams from {} transcripts.", model.ngrams.size(), tally.done());
}

}  // namespace doppio::nnet3bin

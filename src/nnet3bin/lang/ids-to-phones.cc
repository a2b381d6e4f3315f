#include "lang/transcripts.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void IdsToPhones(CommandLine& cli) {
  cli.Usage(
      "Turns sequences of word ids into phone ids, with random pronunciations and silences. These stand in for "
      "alignments when training starts flat.",
      "ids-to-phones data/lang ark:text.int ark:phones.ark");
  lang::SilenceOptions options;
  int32_t seed = 0;
  cli.Add(options.edge_probability, "edge-silprob", "Probability of silence at each end of an utterance").Between(0, 1);
  cli.Add(options.between_probability, "between-silprob", "Probability of silence between two words").Between(0, 1);
  cli.Add(seed, "srand", "Seed for the random choices");
  const auto [directory, input, output] = cli.Parse("lang-dir", "word-ids-rspecifier", "phone-ids-wspecifier");

  const lang::Lang lang = lang::ReadLang(directory);
  MapTable<std::vector<int32_t>>(input, output, "utterance", [&](const std::string& key, const auto& words) {
    Random random(RandomStream(seed).Fork(key));
    return lang::SamplePhones(words, lang, options, random);
  });
}

}  // namespace doppio::nnet3bin

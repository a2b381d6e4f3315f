#include "base/command-line.h"
#include "base/error.h"
#include "decoder/lang/transcripts.h"
#include "io/map-table.h"

namespace doppio {

void IdsToPhones(CommandLine& cli) {
  cli.Usage(
      "Turns sequences of word ids into phone ids, with random pronunciations and silences. These stand in for "
      "alignments when training starts flat.",
      "ids-to-phones data/lang ark:text.int ark:phones.ark");
  SilenceOptions options;
  int32_t seed = 0;
  cli.Add(options);
  cli.Add(seed, "srand", "Seed for the random choices");
  const auto [directory, input, output] = cli.Parse("lang-dir", "word-ids-rspecifier", "phone-ids-wspecifier");

  const Lang lang = ReadLang(directory);
  MapTable<std::vector<int32_t>>(input, output, "utterance", [&](const std::string& key, const auto& words) {
    Random random(RandomStream(seed).Fork(key));
    return SamplePhones(words, lang, options, random);
  });
}

}  // namespace doppio

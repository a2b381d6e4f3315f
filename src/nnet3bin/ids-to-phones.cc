#include "base/command-line.h"
#include "base/error.h"
#include "decoder/lang/transcripts.h"
#include "io/table.h"
#include "io/tally.h"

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
  TableWriter<std::vector<int32_t>> writer(output);
  Tally tally(input);
  for (const auto& entry : TableReader<std::vector<int32_t>>(input)) {
    Random random(RandomStream(seed).Fork(entry.key));
    WithContext("utterance", entry.key,
                [&] { writer.Write(entry.key, SamplePhones(entry.value, lang, options, random)); });
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio

#include "base/command-line.h"
#include "io/table.h"
#include "io/tally.h"

namespace doppio {

void AliToPost(CommandLine& cli) {
  cli.Usage("Turns alignments into posteriors that give each frame's label the weight 1.",
            "ali-to-post ark:ali.ark ark:post.ark");
  const auto [input, output] = cli.Parse("alignments-rspecifier", "posteriors-wspecifier");

  TableWriter<Posterior> writer(output);
  Tally tally(input);
  for (const auto& [key, alignment] : TableReader<std::vector<int32_t>>(input)) {
    Posterior posterior;
    for (const int32_t label : alignment) posterior.push_back({{label, 1.0F}});
    writer.Write(key, posterior);
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio

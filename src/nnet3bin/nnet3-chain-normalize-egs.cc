#include "base/command-line.h"
#include "chain/normalizer.h"
#include "train/chain/chain-example.h"

namespace doppio {

void Nnet3ChainNormalizeEgs(CommandLine& cli) {
  cli.Usage(
      "Gives the supervision of chain examples the weights that its paths have in the denominator graph, and "
      "drops the examples that have no path there.",
      "nnet3-chain-normalize-egs normalization.fst ark:raw.cegs ark:cegs.ark");
  float scale = 1;
  cli.Add(scale, "normalization-fst-scale", "Scale on the costs of normalization.fst").AtLeast(0);
  const auto [normalization_fst, input, output] = cli.Parse("normalization-fst", "egs-rspecifier", "egs-wspecifier");

  const Normalizer normalizer = ReadNormalizer(normalization_fst, scale);
  TableWriter<ChainExample> writer(output);
  Tally tally(input, "examples");
  for (TableEntry<ChainExample>& entry : TableReader<ChainExample>(input)) {
    const auto normalize = [&] {
      for (ChainOutput& part : entry.value.outputs) normalizer.Apply(part.supervision);
    };
    if (const auto reason = WithContext(input + ": example", entry.key, [&] { return WhyUnusable(normalize); })) {
      tally.Skip(entry.key, *reason);
      continue;
    }
    writer.Write(entry.key, entry.value);
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio

#include "base/command-line.h"
#include "train/chain/chain-example.h"
#include "train/egs/shuffle.h"

namespace doppio {

void Nnet3ChainSubsetEgs(CommandLine& cli) {
  cli.Usage("Keeps a random sample of chain examples.", "nnet3-chain-subset-egs --n=400 ark:cegs.ark ark:sample.cegs");
  SubsetOptions options;
  cli.Add(options);
  const auto [input, output] = cli.Parse("egs-rspecifier", "egs-wspecifier");
  SubsetExamples<ChainExample>(options, input, output);
}

}  // namespace doppio

#include "base/command-line.h"
#include "train/chain/chain-example.h"
#include "train/egs/shuffle.h"

namespace doppio {

void Nnet3ChainShuffleEgs(CommandLine& cli) {
  cli.Usage("Puts chain examples in random order.", "nnet3-chain-shuffle-egs --srand=1 ark:cegs.ark ark:-");
  ShuffleOptions options;
  cli.Add(options);
  const auto [input, output] = cli.Parse("egs-rspecifier", "egs-wspecifier");
  ShuffleExamples<ChainExample>(options, input, output);
}

}  // namespace doppio

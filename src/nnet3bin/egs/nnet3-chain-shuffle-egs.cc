#include "nnet3bin/common/command-line.h"
#include "nnet3bin/egs/shuffle.h"
#include "train/chain/chain-example.h"

namespace doppio::nnet3bin {

void Nnet3ChainShuffleEgs(CommandLine& cli) {
  cli.Usage("Puts chain examples in random order.", "nnet3-chain-shuffle-egs --srand=1 ark:cegs.ark ark:-");
  ShuffleOptions options;
  Declare(cli, options);
  const auto [input, output] = cli.Parse("egs-rspecifier", "egs-wspecifier");
  ShuffleExamples<train::ChainExample>(options, input, output);
}

}  // namespace doppio::nnet3bin

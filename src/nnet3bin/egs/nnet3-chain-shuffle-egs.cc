#include "nnet3bin/egs/shuffle.h"
#include "train/chain/chain-example.h"

namespace doppio::nnet3bin {

void Nnet3ChainShuffleEgs(CommandLine& cli) {
  cli.Usage("Puts chain examples in random order.", "nnet3-chain-shuffle-egs --srand=1 ark:cegs.ark ark:-");
  ShuffleExamples<train::ChainExample>(cli);
}

}  // namespace doppio::nnet3bin

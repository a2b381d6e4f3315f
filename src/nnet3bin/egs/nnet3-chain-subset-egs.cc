#include "nnet3bin/egs/shuffle.h"
#include "train/chain/chain-example.h"

namespace doppio::nnet3bin {

void Nnet3ChainSubsetEgs(CommandLine& cli) {
  cli.Usage("Keeps a random sample of chain examples.", "nnet3-chain-subset-egs --n=400 ark:cegs.ark ark:sample.cegs");
  SubsetExamples<train::ChainExample>(cli);
}

}  // namespace doppio::nnet3bin

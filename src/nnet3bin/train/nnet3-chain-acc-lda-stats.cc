#include "nnet3bin/train/accumulate-lda.h"

namespace doppio::nnet3bin {

void Nnet3ChainAccLdaStats(CommandLine& cli) {
  cli.Usage("Gathers LDA statistics of a network's output, by the pdfs of chain examples.",
            "nnet3-chain-acc-lda-stats --rand-prune=4 init.raw ark:cegs.1.ark 1.lda_stats");
  AccumulateChainLda(cli);
}

}  // namespace doppio::nnet3bin

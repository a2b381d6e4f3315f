#include "nnet3bin/train/accumulate-lda.h"

namespace doppio::nnet3bin {

void Nnet3AccLdaStats(CommandLine& cli) {
  cli.Usage("Gathers LDA statistics of a network's output, by the classes of frame-level examples.",
            "nnet3-acc-lda-stats --rand-prune=4 init.raw ark:egs.1.ark 1.lda_stats");
  AccumulateFrameLda(cli);
}

}  // namespace doppio::nnet3bin

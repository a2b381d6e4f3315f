#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/decode/network-table.h"

namespace doppio::nnet3bin {

void Nnet3LatgenFaster(CommandLine& cli) {
  cli.Usage("Decodes features into lattices with an acoustic model and a graph.",
            "nnet3-latgen-faster --acoustic-scale=1 --frame-subsampling-factor=3 final.mdl HCLG.fst scp:feats.scp "
            "ark:lat.ark");
  AddArithmeticFlags(cli);
  AddThreadsFlag(cli);
  DecodeWithNetwork(cli);
}

}  // namespace doppio::nnet3bin

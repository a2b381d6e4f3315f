#include "nnet3bin/decode/network-table.h"

#include "nnet3bin/common/context-flags.h"

namespace doppio::nnet3bin {

void Nnet3LatgenFasterParallel(CommandLine& cli) {
  cli.Usage("Decodes features into lattices, as nnet3-latgen-faster does, on the given number of threads.",
            "nnet3-latgen-faster-parallel --num-threads=4 --acoustic-scale=1 --frame-subsampling-factor=3 final.mdl "
            "HCLG.fst scp:feats.scp ark:lat.ark");
  AddArithmeticFlags(cli);
  AddDecoderThreadsFlag(cli);
  cli.Ignore("num-threads-total", 0);
  DecodeWithNetwork(cli);
}

}  // namespace doppio::nnet3bin

#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/decode/network-table.h"

namespace doppio::nnet3bin {

void Nnet3LatgenFasterLooped(CommandLine& cli) {
  cli.Usage("Decodes features into lattices, carrying the network's state from each chunk to the next.",
            "nnet3-latgen-faster-looped --acoustic-scale=1 --frame-subsampling-factor=3 final.mdl HCLG.fst "
            "scp:feats.scp ark:lat.ark");
  AddArithmeticFlags(cli);
  AddThreadsFlag(cli);
  DecodeWithNetwork(cli, {.frames_per_chunk = 24, .chunking = nnet3::InferenceOptions::Chunking::kCarried});
}

}  // namespace doppio::nnet3bin

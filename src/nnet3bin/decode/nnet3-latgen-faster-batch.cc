#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/decode/network-table.h"

namespace doppio::nnet3bin {

void Nnet3LatgenFasterBatch(CommandLine& cli) {
  cli.Usage(
      "Decodes features into lattices as nnet3-latgen-faster does, but with all chunks of one size, and on a GPU if "
      "there is one.",
      "nnet3-latgen-faster-batch --acoustic-scale=1 --frame-subsampling-factor=3 final.mdl HCLG.fst scp:feats.scp "
      "ark:lat.ark");
  AddDeviceFlags(cli);
  AddDecoderThreadsFlag(cli);
  DecodeWithNetwork(cli, {.chunking = nnet3::InferenceOptions::Chunking::kEqual});
}

}  // namespace doppio::nnet3bin

#include "nnet3bin/decode/compute-table.h"

namespace doppio::nnet3bin {

void Nnet3ComputeBatch(CommandLine& cli) {
  cli.Usage("Runs a network over features as nnet3-compute does, but with all chunks of one size.",
            "nnet3-compute-batch final.mdl scp:feats.scp ark:output.ark");
  ComputeTable(cli, nnet3::InferenceOptions::Chunking::kEqual);
}

}  // namespace doppio::nnet3bin

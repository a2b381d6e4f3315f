#include "nnet3bin/decode/compute-table.h"

namespace doppio::nnet3bin {

void Nnet3Compute(CommandLine& cli) {
  cli.Usage("Runs a network over features and writes its output.",
            "nnet3-compute final.mdl scp:feats.scp ark:output.ark");
  ComputeTable(cli, nnet3::InferenceOptions::Chunking::kSeparate);
}

}  // namespace doppio::nnet3bin

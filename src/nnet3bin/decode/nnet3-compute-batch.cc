#include "nnet3bin/common/command-line.h"
#include "nnet3bin/decode/compute-table.h"

namespace doppio {

void Nnet3ComputeBatch(CommandLine& cli) {
  cli.Usage("Runs a network over features as nnet3-compute does, but with all chunks of one size.",
            "nnet3-compute-batch final.mdl scp:feats.scp ark:output.ark");
  ComputeTable(cli, InferenceOptions::Chunking::kEqual);
}

}  // namespace doppio

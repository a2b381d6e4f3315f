#include "nnet3bin/feat/compute-features.h"

namespace doppio::nnet3bin {

void ComputeFbankFeats(CommandLine& cli) {
  cli.Usage("Computes mel filterbank features from audio.",
            "compute-fbank-feats --num-mel-bins=40 scp:wav.scp ark:feats.ark");
  ComputeFeatures(cli, feat::FeatureType::kFbank);
}

}  // namespace doppio::nnet3bin

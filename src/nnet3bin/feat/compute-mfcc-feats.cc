#include "nnet3bin/feat/compute-features.h"

namespace doppio::nnet3bin {

void ComputeMfccFeats(CommandLine& cli) {
  cli.Usage("Computes mel-frequency cepstral coefficients from audio.",
            "compute-mfcc-feats --config=conf/mfcc.conf scp:wav.scp ark:feats.ark");
  ComputeFeatures(cli, feat::FeatureType::kMfcc);
}

}  // namespace doppio::nnet3bin

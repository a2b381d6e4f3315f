#include "base/command-line.h"
#include "feat/compute-features.h"

namespace doppio {

void ComputeMfccFeats(CommandLine& cli) {
  cli.Usage("Computes mel-frequency cepstral coefficients from audio.",
            "compute-mfcc-feats --config=conf/mfcc.conf scp:wav.scp ark:feats.ark");
  ComputeFeaturesOptions options(FeatureType::kMfcc);
  cli.Add(options);
  const auto [audio, features] = cli.Parse("wav-rspecifier", "features-wspecifier");
  ComputeFeatureTable(options, audio, features);
}

}  // namespace doppio

#include "base/command-line.h"
#include "feat/compute-features.h"

namespace doppio {

void ComputeFbankFeats(CommandLine& cli) {
  cli.Usage("Computes mel filterbank features from audio.",
            "compute-fbank-feats --num-mel-bins=40 scp:wav.scp ark:feats.ark");
  ComputeFeaturesOptions options(FeatureType::kFbank);
  cli.Add(options);
  const auto [audio, features] = cli.Parse("wav-rspecifier", "features-wspecifier");
  ComputeFeatureTable(options, audio, features);
}

}  // namespace doppio

// From a table of audio to a table of features: compute-mfcc-feats and compute-fbank-feats.
#pragma once

#include <cstdint>
#include <string>

#include "base/flags.h"
#include "feat/feature-options.h"

namespace doppio {

struct ComputeFeaturesOptions {
  explicit ComputeFeaturesOptions(FeatureType type) : features(type) {}

  FeatureOptions features;
  bool allow_downsample = false;
  bool allow_upsample = false;
  int32_t channel = -1;
  float min_duration = 0;
  bool subtract_mean = false;
  std::string output_format = "kaldi";
  float vtln_warp = 1;
  std::string vtln_map;
  std::string utt2spk;
  std::string write_utt2dur;
  int32_t srand = 0;

  void Declare(Flags& flags);
};

void ComputeFeatureTable(const ComputeFeaturesOptions& options, const std::string& wav_rspecifier,
                         const std::string& wspecifier);

}  // namespace doppio

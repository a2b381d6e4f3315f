// Files such as mfcc.conf, whose lines are also the flags of compute-mfcc-feats and compute-fbank-feats.
#pragma once

#include <string>

#include "base/flags.h"
#include "feat/front-end.h"

namespace doppio::recognizer {

void Declare(Flags& flags, feat::FeatureOptions& options);

// Each gives `features` the options for its type: from lines without comments, or from a file, which is checked.
void ParseFeatureConfig(std::string config, feat::FeatureSettings& features);
void ReadFeatureConfig(const std::string& path, feat::FeatureSettings& features);

}  // namespace doppio::recognizer

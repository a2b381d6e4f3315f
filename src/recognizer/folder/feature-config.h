// Files such as mfcc.conf, whose lines are also the flags of compute-mfcc-feats and compute-fbank-feats.
#pragma once

#include <string>

#include "base/flags.h"
#include "feat/front-end.h"

namespace doppio {

void Declare(Flags& flags, FeatureOptions& options);

// Each gives `features` the options for its type: from lines without comments, or from a file, which is checked.
void ParseFeatureConfig(std::string config, FeatureSettings& features);
void ReadFeatureConfig(const std::string& path, FeatureSettings& features);

}  // namespace doppio

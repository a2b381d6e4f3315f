#pragma once

#include "feat/feature-options.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

// All of compute-mfcc-feats or compute-fbank-feats but the usage text.
void ComputeFeatures(CommandLine& cli, feat::FeatureType type);

}  // namespace doppio::nnet3bin

#pragma once

#include "feat/feature-options.h"
#include "nnet3bin/common/command-line.h"

namespace doppio {

// All of compute-mfcc-feats or compute-fbank-feats but the usage text.
void ComputeFeatures(CommandLine& cli, FeatureType type);

}  // namespace doppio

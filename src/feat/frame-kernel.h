#pragma once

#include <span>

#include "feat/feature-extractor.h"

namespace doppio::feat {

// The arithmetic of FeatureExtractor. Fills every row of `features`.
void ComputeFrames(const FeatureTables& tables, std::span<const float> samples, RandomStream dither, Matrix& features);

}  // namespace doppio::feat

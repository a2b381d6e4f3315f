// Low-rank approximation of affine components, by singular value decomposition.
#pragma once

#include <string_view>

#include "nnet3/component/affine.h"
#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// Whether it is an AffineComponent or a NaturalGradientAffineComponent.
bool IsPlainAffine(const Component& component);

// Keeps the shape. Returns false, and does nothing, if it is not a plain affine or a dimension is not above the rank.
bool ReduceRank(int32_t rank, AffineFamily& affine);

struct SvdOptions {
  int32_t bottleneck_dim = 0;
  float energy_threshold = 0;     // If above 0, the rank is the least that keeps this share of the squared values.
  float shrinkage_threshold = 1;  // A component stays whole unless its size shrinks to at most this share.
};

// Splits each matching plain affine X, and the nodes that run it, into a linear X_a and an affine X_b, and counts them.
int32_t SplitAffines(std::string_view pattern, const SvdOptions& options, Nnet& nnet);

}  // namespace doppio::nnet3

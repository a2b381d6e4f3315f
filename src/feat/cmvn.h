// Mean and variance normalization. The statistics of D-dimensional features are a 2 x (D + 1) matrix: the sums and then
// the count in row 0, the sums of squares and then 0 in row 1.
#pragma once

#include <span>
#include <string>

#include "io/matrix.h"

namespace doppio::feat {

// Adds each frame with its weight, or with 1 if there are no weights. Empty statistics take the features' dimension.
void AccumulateCmvnStats(const Matrix& features, std::span<const float> weights, DoubleMatrix& stats);

// Fails unless the statistics are for features of this dimension, are finite, and count at least one frame.
void CheckCmvnStats(const DoubleMatrix& stats, int32_t dim);

struct CmvnOptions {
  bool norm_means = true;
  bool norm_vars = false;
  bool reverse = false;
  std::string skip_dims;
};

void ApplyCmvnStats(const CmvnOptions& options, const DoubleMatrix& stats, Matrix& features);

inline constexpr double kVarianceFloor = 1e-20;

// For each column, whether a list such as "13:14:15" has it.
std::vector<bool> SkippedDims(const std::string& list, int32_t dim);

}  // namespace doppio::feat

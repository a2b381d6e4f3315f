// What the kernels of norm-coefficients.h do for one column of a block.
#pragma once

#include <algorithm>
#include <cmath>

#include "cudamatrix/norm-coefficients.h"

#ifdef DOPPIO_CUDA
#define DOPPIO_PER_COLUMN __device__ inline
#else
#define DOPPIO_PER_COLUMN inline
#endif

namespace doppio::cudamatrix {

struct Normal {
  double mean;
  double stddev;
};

DOPPIO_PER_COLUMN Normal StoredNormal(const StoredMoments& stored, double epsilon, int64_t col) {
  if (stored.weight <= 0) return {0, 1};
  const double mean = stored.first[col] / stored.weight;
  const double second = stored.second[col] / stored.weight;
  if (stored.form == StoredMoments::Second::kStddev) return {mean, std::max(second, std::sqrt(epsilon))};
  const double missing = stored.form == StoredMoments::Second::kRaw ? epsilon : 0;
  return {mean, std::sqrt(std::max(second - mean * mean + missing, epsilon))};
}

// The mean over the blocks of one column's per-row average.
DOPPIO_PER_COLUMN double BlockMean(ConstCuSums sums, int64_t block_dim, int64_t col, int64_t rows) {
  const int64_t blocks = std::ssize(sums) / block_dim;
  double sum = 0;
  for (int64_t block = 0; block < blocks; ++block) sum += sums[block * block_dim + col];
  return sum / static_cast<double>(std::max<int64_t>(rows * blocks, 1));
}

// The offset makes up for rounding the center to single precision.
DOPPIO_PER_COLUMN void SetTransform(NormTransform transform, int64_t col, int64_t block_dim, double center,
                                    double scale, double offset) {
  const auto rounded = static_cast<float>(center);
  for (int64_t c = col; c < std::ssize(transform.scale); c += block_dim) {
    transform.center[c] = rounded;
    transform.scale[c] = static_cast<float>(scale);
    transform.offset[c] = static_cast<float>(offset + (rounded - center) * scale);
  }
}

DOPPIO_PER_COLUMN void PoolColumn(const ColumnMoments& moments, int64_t rows, const BatchMoments& batch, int64_t c) {
  const int64_t block_dim = std::ssize(batch.mean);
  const double mean = BlockMean(moments.sum, block_dim, c, rows);
  batch.mean[c] = mean;
  batch.variance[c] = std::max(BlockMean(moments.squares, block_dim, c, rows) - mean * mean, 0.0);
}

DOPPIO_PER_COLUMN void TransformColumn(const NormSettings& settings, const BatchMoments& batch,
                                       const StoredMoments& stored, const RenormLimits& limits,
                                       const NormTransform& transform, int64_t c) {
  const double s = std::sqrt(batch.variance[c] + settings.epsilon);
  const Normal running = stored.weight > 0 ? StoredNormal(stored, settings.epsilon, c) : Normal{batch.mean[c], s};
  const double free_r = s / running.stddev;
  const double free_d = (batch.mean[c] - running.mean) / running.stddev;
  const double r = std::clamp(free_r, 1 / limits.r_max, limits.r_max);
  const double d = std::clamp(free_d, -limits.d_max, limits.d_max);
  batch.clipped[c] = (r != free_r ? 1 : 0) + (d != free_d ? 2 : 0);
  SetTransform(transform, c, settings.block_dim, batch.mean[c], settings.target_rms * r / s, settings.target_rms * d);
}

// dv = scale * (g - mean(g) - (v - m) * mean(g * (v - m)) / s^2)
DOPPIO_PER_COLUMN void DeriveColumn(const NormSettings& settings, const BatchMoments& batch, int64_t rows,
                                    ConstCuSubVector scale, ConstCuSums sum, ConstCuSums dot, CuSubVector slope,
                                    CuSubVector intercept, int64_t col) {
  const double mean_deriv = BlockMean(sum, settings.block_dim, col, rows);
  const double along = BlockMean(dot, settings.block_dim, col, rows) / (batch.variance[col] + settings.epsilon);
  for (int64_t c = col; c < std::ssize(slope); c += settings.block_dim) {
    slope[c] = static_cast<float>(-scale[c] * along);
    intercept[c] = static_cast<float>(-scale[c] * mean_deriv);
  }
}

}  // namespace doppio::cudamatrix

#include "cudamatrix/norm-coefficients.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

constexpr int64_t kColumnCost = 8;

struct Normal {
  double mean;
  double stddev;
};

DOPPIO_DEVICE Normal StoredNormal(const StoredMoments& stored, double epsilon, int64_t col) {
  if (stored.weight <= 0) return {0, 1};
  const double mean = stored.first[col] / stored.weight;
  const double second = stored.second[col] / stored.weight;
  if (stored.form == StoredMoments::Second::kStddev) return {mean, std::max(second, std::sqrt(epsilon))};
  const double missing = stored.form == StoredMoments::Second::kRaw ? epsilon : 0;
  return {mean, std::sqrt(std::max(second - mean * mean + missing, epsilon))};
}

// The mean over the blocks of one column's per-row average.
DOPPIO_DEVICE double BlockMean(ConstCuSums sums, int64_t block_dim, int64_t col, int64_t rows) {
  const int64_t blocks = std::ssize(sums) / block_dim;
  double sum = 0;
  for (int64_t block = 0; block < blocks; ++block) sum += sums[block * block_dim + col];
  return sum / static_cast<double>(std::max<int64_t>(rows * blocks, 1));
}

// The offset makes up for rounding the center to single precision.
DOPPIO_DEVICE void SetTransform(NormTransform transform, int64_t col, int64_t block_dim, double center, double scale,
                                double offset) {
  const auto rounded = static_cast<float>(center);
  for (int64_t c = col; c < std::ssize(transform.scale); c += block_dim) {
    transform.center[c] = rounded;
    transform.scale[c] = static_cast<float>(scale);
    transform.offset[c] = static_cast<float>(offset + (rounded - center) * scale);
  }
}

}  // namespace

void PoolMoments(ColumnMoments moments, int64_t rows, BatchMoments batch) {
  const int64_t block_dim = std::ssize(batch.mean);
  MapItems(block_dim, kColumnCost, [=] DOPPIO_DEVICE(int64_t c) {
    const double mean = BlockMean(moments.sum, block_dim, c, rows);
    batch.mean[c] = mean;
    batch.variance[c] = std::max(BlockMean(moments.squares, block_dim, c, rows) - mean * mean, 0.0);
  });
}

void TrainingTransform(NormSettings settings, BatchMoments batch, StoredMoments stored, RenormLimits limits,
                       NormTransform transform) {
  MapItems(settings.block_dim, kColumnCost, [=] DOPPIO_DEVICE(int64_t c) {
    const double s = std::sqrt(batch.variance[c] + settings.epsilon);
    const Normal running = stored.weight > 0 ? StoredNormal(stored, settings.epsilon, c) : Normal{batch.mean[c], s};
    const double free_r = s / running.stddev;
    const double free_d = (batch.mean[c] - running.mean) / running.stddev;
    const double r = std::clamp(free_r, 1 / limits.r_max, limits.r_max);
    const double d = std::clamp(free_d, -limits.d_max, limits.d_max);
    batch.clipped[c] = (r != free_r ? 1 : 0) + (d != free_d ? 2 : 0);
    SetTransform(transform, c, settings.block_dim, batch.mean[c], settings.target_rms * r / s, settings.target_rms * d);
  });
}

void TestTransform(NormSettings settings, StoredMoments stored, NormTransform transform) {
  MapItems(settings.block_dim, kColumnCost, [=] DOPPIO_DEVICE(int64_t c) {
    const Normal normal = StoredNormal(stored, settings.epsilon, c);
    SetTransform(transform, c, settings.block_dim, normal.mean, settings.target_rms / normal.stddev, 0);
  });
}

void TrainingDerivTerms(NormSettings settings, BatchMoments batch, int64_t rows, ConstCuSubVector scale,
                        ConstCuSums sum, ConstCuSums dot, CuSubVector slope, CuSubVector intercept) {
  // dv = scale * (g - mean(g) - (v - m) * mean(g * (v - m)) / s^2)
  MapItems(settings.block_dim, kColumnCost, [=] DOPPIO_DEVICE(int64_t col) {
    const double mean_deriv = BlockMean(sum, settings.block_dim, col, rows);
    const double along = BlockMean(dot, settings.block_dim, col, rows) / (batch.variance[col] + settings.epsilon);
    for (int64_t c = col; c < std::ssize(slope); c += settings.block_dim) {
      slope[c] = static_cast<float>(-scale[c] * along);
      intercept[c] = static_cast<float>(-scale[c] * mean_deriv);
    }
  });
}

void AccumulateMoments(BatchMoments batch, double weight, double decay, double epsilon, StoredMoments::Second form,
                       CuSums first, CuSums second) {
  MapItems(std::ssize(first), kColumnCost, [=] DOPPIO_DEVICE(int64_t c) {
    const double mean = batch.mean[c];
    const double variance = batch.variance[c] + (form == StoredMoments::Second::kRaw ? 0 : epsilon);
    first[c] = decay * first[c] + weight * mean;
    second[c] = decay * second[c] +
                weight * (form == StoredMoments::Second::kStddev ? std::sqrt(variance) : variance + mean * mean);
  });
}

void ReplaceNonFinite(StoredMoments stored, double epsilon, BatchMoments batch) {
  MapItems(std::ssize(batch.mean), 1, [=] DOPPIO_DEVICE(int64_t c) {
    if (std::isfinite(batch.mean[c] + batch.variance[c])) return;
    const Normal normal = StoredNormal(stored, epsilon, c);
    batch.mean[c] = normal.mean;
    batch.variance[c] = normal.stddev * normal.stddev - epsilon;
    batch.clipped[c] = 0;
  });
}

void CountClipped(BatchMoments batch, CuSums counts) {
  ReduceColumns({1, static_cast<int32_t>(batch.clipped.size()), 2}, {}, counts,
                [=] DOPPIO_DEVICE(int32_t, int32_t col, int32_t bit) {
                  return static_cast<float>((static_cast<int32_t>(batch.clipped[col]) >> bit) & 1);
                });
}

}  // namespace doppio::DOPPIO_BACKEND

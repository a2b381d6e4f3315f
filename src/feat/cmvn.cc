#include "feat/cmvn.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/text.h"
#include "feat/dimensions.h"
#include "io/finite.h"

namespace doppio::feat {

std::vector<bool> SkippedDims(const std::string& list, int32_t dim) {
  std::vector<bool> skipped(dim);
  for (const std::string_view word : Split(list, ':')) {
    const int32_t col = ParseNumber<int32_t>(word).value_or(-1);
    if (col < 0 || col >= dim)
      Fail(ErrorKind::kBadSetting, "`skip_dims`={}: '{}' is not a column from 0 to {}", list, word, dim - 1);
    skipped[col] = true;
  }
  return skipped;
}

void AccumulateCmvnStats(const Matrix& features, std::span<const float> weights, DoubleMatrix& stats) {
  if (features.empty()) return;
  const int32_t dim = features.cols();
  if (stats.empty()) stats = DoubleMatrix(2, dim + 1);
  CheckFeatureDim(dim, stats.cols() - 1, "earlier ones have", features.rows());
  CheckFinite(features);
  if (FindNonFinite(weights)) Fail("the weights have NaN or infinite values");
  for (int32_t row = 0; row < features.rows(); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    stats(0, dim) += weight;
    for (int32_t col = 0; col < dim; ++col) {
      const double value = features(row, col);
      stats(0, col) += weight * value;
      stats(1, col) += weight * value * value;
    }
  }
}

void CheckCmvnStats(const DoubleMatrix& stats, int32_t dim) {
  if (stats.rows() < 1 || stats.rows() > 2) Fail("CMVN statistics have 2 rows, but these have {}", stats.rows());
  CheckFeatureDim(dim, stats.cols() - 1, "the CMVN statistics are for dimension");
  if (!std::all_of(stats.values().begin(), stats.values().end(), [](double value) { return std::isfinite(value); })) {
    Fail("the CMVN statistics have NaN or infinite values");
  }
  if (stats(0, dim) < 1) Fail("the CMVN statistics count {} frames, and need at least 1", stats(0, dim));
}

void ApplyCmvnStats(const CmvnOptions& options, const DoubleMatrix& stats, Matrix& features) {
  if (!options.norm_means || features.empty()) return;
  const int32_t dim = features.cols();
  CheckCmvnStats(stats, dim);
  if (options.norm_vars && stats.rows() == 1)
    Fail(ErrorKind::kBadSetting, "`norm_vars` needs variances, but the statistics have only one row");
  CheckFinite(features);
  const std::vector<bool> skipped = SkippedDims(options.skip_dims, dim);
  Vector scale(dim, 1);
  Vector offset(dim, 0);
  for (int32_t col = 0; col < dim; ++col) {
    if (skipped[col]) continue;
    const double mean = stats(0, col) / stats(0, dim);
    const double variance = options.norm_vars ? stats(1, col) / stats(0, dim) - mean * mean : 1;
    if (variance < kVarianceFloor) Warn("Column {} does not vary; its variance is raised to {}", col, kVarianceFloor);
    const double deviation = std::sqrt(std::max(variance, kVarianceFloor));
    scale[col] = static_cast<float>(options.reverse ? deviation : 1 / deviation);
    offset[col] = static_cast<float>(options.reverse ? mean : -mean / deviation);
  }
  for (int32_t row = 0; row < features.rows(); ++row) {
    float* values = features.Row(row).data();
#pragma omp simd
    for (int32_t col = 0; col < dim; ++col) values[col] = values[col] * scale[col] + offset[col];
  }
}

}  // namespace doppio::feat

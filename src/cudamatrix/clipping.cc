#include "cudamatrix/clipping.h"

#include <cmath>

#include "base/integer-math.h"
#include "cudamatrix/launchers.h"

namespace doppio {
namespace {

float NormOf(const float* row, int32_t cols) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int32_t c = 0; c < cols; ++c) sum += row[c] * row[c];
  return std::sqrt(sum);
}

}  // namespace

void JudgeTruncation(TruncationRule rule, std::span<const int32_t> times, ConstCuSubMatrix deriv,
                     CuSubMatrix verdicts) {
  MapRows(deriv.shape(), [=](int32_t f, int32_t n) {
    const float norm = std::abs(rule.scale) * NormOf(deriv.Row(f, n), deriv.cols());
    const int32_t t = times[f] - n;
    const bool boundary =
        FloorDiv(t, rule.zeroing_interval) != FloorDiv(t - rule.recurrence_interval, rule.zeroing_interval);
    const bool clipped = rule.clipping_threshold > 0 && norm >= rule.clipping_threshold;
    const bool zeroed = boundary && rule.zeroing_threshold > 0 && norm > rule.zeroing_threshold;
    const float shrink = clipped ? rule.clipping_threshold / norm : 1;
    verdicts(f, n, Verdict::kFactor) = zeroed ? 0 : rule.scale * shrink;
    verdicts(f, n, Verdict::kClipped) = static_cast<float>(clipped);
    verdicts(f, n, Verdict::kZeroed) = static_cast<float>(zeroed);
    verdicts(f, n, Verdict::kBoundary) = static_cast<float>(boundary);
  });
}

void Clamp(float limit, ConstCuSubMatrix in, CuSubMatrix out) {
  Map(in.shape(), [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) = std::clamp(in(f, n, c), -limit, limit); });
}

void Excess(float limit, ConstCuSubMatrix in, CuSubMatrix out) {
  Map(in.shape(),
      [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) = in(f, n, c) - std::clamp(in(f, n, c), -limit, limit); });
}

double SumRowNorms(ConstCuSubMatrix in, RowMask mask) {
  return ReduceItems(in.rows(), in.cols(), [=](int64_t row) {
    const auto f = static_cast<int32_t>(row / in.sequences());
    const auto n = static_cast<int32_t>(row % in.sequences());
    return mask.Has(f, n) ? NormOf(in.Row(f, n), in.cols()) : 0;
  });
}

}  // namespace doppio

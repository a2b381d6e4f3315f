#include "cudamatrix/clipping.h"

#include <algorithm>
#include <cmath>

#include "base/integer-math.h"
#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void JudgeTruncation(TruncationRule rule, std::span<const int32_t> times, ConstCuSubMatrix deriv,
                     CuSubMatrix verdicts) {
  MapRowsInLanes(deriv.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const float* row = deriv.Row(f, n);
    const float norm =
        std::abs(rule.scale) * std::sqrt(lanes.Sum(deriv.cols(), [=](int32_t c) { return row[c] * row[c]; }));
    const int32_t t = times[f] - rule.first_sequence - n;
    const bool boundary =
        FloorDiv(t, rule.zeroing_interval) != FloorDiv(t - rule.recurrence_interval, rule.zeroing_interval);
    const bool clipped = rule.clipping_threshold > 0 && norm >= rule.clipping_threshold;
    const bool zeroed = boundary && rule.zeroing_threshold > 0 && norm > rule.zeroing_threshold;
    const float shrink = clipped ? rule.clipping_threshold / norm : 1;
    lanes.Once([=] {
      verdicts(f, n, Verdict::kFactor) = zeroed ? 0 : rule.scale * shrink;
      verdicts(f, n, Verdict::kClipped) = static_cast<float>(clipped);
      verdicts(f, n, Verdict::kZeroed) = static_cast<float>(zeroed);
      verdicts(f, n, Verdict::kBoundary) = static_cast<float>(boundary);
    });
  });
}

void Clamp(float limit, ConstCuSubMatrix in, CuSubMatrix out) {
  Map(in.shape(),
      [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { out(f, n, c) = std::clamp(in(f, n, c), -limit, limit); });
}

void Excess(float limit, ConstCuSubMatrix in, CuSubMatrix out) {
  Map(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    out(f, n, c) = in(f, n, c) - std::clamp(in(f, n, c), -limit, limit);
  });
}

void AddRowNorms(ConstCuSubMatrix in, RowMask mask, CuSums total) {
  ReduceElements({in.frames(), in.sequences(), 1}, mask, total, [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t) {
    float squares = 0;
    for (int32_t c = 0; c < in.cols(); ++c) squares += in(f, n, c) * in(f, n, c);
    return std::sqrt(squares);
  });
}

void ChooseClipRepair(ClipRepairRule rule, ConstCuSums clipped, CuSums strength, CuSums times_repaired) {
  MapItems(1, 1, [=] DOPPIO_DEVICE(int64_t) {
    const double share = rule.rows > 0 ? clipped[0] / rule.rows : 0;
    strength[0] = share > rule.threshold ? rule.scale * share : 0;
    if (share > rule.threshold) ++times_repaired[0];
  });
}

void FindRatio(ConstCuSums dividend, double otherwise, CuSums divisor) {
  MapItems(1, 1, [=] DOPPIO_DEVICE(int64_t) { divisor[0] = divisor[0] > 0 ? dividend[0] / divisor[0] : otherwise; });
}

}  // namespace doppio::DOPPIO_BACKEND

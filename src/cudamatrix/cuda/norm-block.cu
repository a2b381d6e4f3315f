#include "cudamatrix/norm-block.h"

#include <array>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/cuda/scalars.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

constexpr float ValueAt(const NormBlock& block, int32_t f, int32_t n, int32_t c) {
  return block.rectify ? AtLeast(block.in(f, n, c), 0) : block.in(f, n, c);
}

constexpr float DropoutAt(const NormBlock& block, int32_t n, int32_t c) {
  return block.dropout.empty() ? 1 : block.dropout(0, n, c);
}

}  // namespace

// The sums are of v - v0, where v0 is the first row, which keeps the variance accurate beside a large mean.
void ComputeMoments(const NormBlock& block, ColumnMoments moments) {
  const auto count = static_cast<double>(block.mask.CountIn(block.in.shape()));
  SumColumns<3>(
      block.in.shape(), block.mask,
      [=] __device__(int32_t f, int32_t n, int32_t c) {
        const float v = ValueAt(block, f, n, c);
        const float shifted = v - ValueAt(block, 0, 0, c);
        return std::array<float, 3>{shifted, shifted * shifted, v > 0 ? 1.0F : 0.0F};
      },
      [=] __device__(int32_t c, const std::array<double, 3>& sums) {
        const double shift = block.in.empty() ? 0 : ValueAt(block, 0, 0, c);
        moments.sum[c] = sums[0] + count * shift;
        moments.squares[c] = sums[1] + shift * (2 * sums[0] + count * shift);
        if (!moments.positive.empty()) moments.positive[c] = sums[2];
      });
}

void ApplyNorm(const NormBlock& block, NormTransform transform, float bypass_scale, ConstCuSubMatrix bypass,
               CuSubMatrix out) {
  Map(out.shape(), [=] __device__(int32_t f, int32_t n, int32_t c) {
    const float normal = (ValueAt(block, f, n, c) - transform.center[c]) * transform.scale[c] + transform.offset[c];
    out(f, n, c) = normal * DropoutAt(block, n, c) + (bypass.empty() ? 0 : bypass_scale * bypass(f, n, c));
  });
}

void ComputeNormDerivSums(const NormBlock& block, ConstCuSubVector center, ConstCuSubMatrix out_deriv, CuSums sum,
                          CuSums dot) {
  SumColumns<2>(
      block.in.shape(), block.mask,
      [=] __device__(int32_t f, int32_t n, int32_t c) {
        const float g = out_deriv(f, n, c) * DropoutAt(block, n, c);
        return std::array<float, 2>{g, g * (ValueAt(block, f, n, c) - center[c])};
      },
      [=] __device__(int32_t c, const std::array<double, 2>& sums) {
        sum[c] = sums[0];
        dot[c] = sums[1];
      });
}

void NormBackprop(const NormBlock& block, NormDerivTransform transform, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv, CuSums deriv_squares) {
  const auto backprop = [=] __device__(int32_t f, int32_t n, int32_t c) {
    if (!block.mask.Has(f, n)) return 0.0F;
    const float v = ValueAt(block, f, n, c);
    const float dv = transform.scale[c] * out_deriv(f, n, c) * DropoutAt(block, n, c) +
                     transform.slope[c] * (v - transform.center[c]) + transform.intercept[c];
    in_deriv(f, n, c) = (!block.rectify || v > 0 ? dv : 0) + (transform.repair.empty() ? 0 : transform.repair[c]);
    return dv * dv;
  };
  deriv_squares.empty() ? Map(block.in.shape(), backprop)
                        : ReduceColumns(block.in.shape(), {}, deriv_squares, backprop);
}

}  // namespace doppio::DOPPIO_BACKEND

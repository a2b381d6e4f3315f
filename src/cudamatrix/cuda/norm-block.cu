#include "cudamatrix/norm-block.h"

#include <array>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/cuda/scalars.h"
#include "cudamatrix/kernels/norm-columns.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

__device__ float ValueAt(const NormBlock& block, int32_t f, int32_t n, int32_t c) {
  const float value = Load(block.in, f, n, c);
  return block.rectify ? AtLeast(value, 0) : value;
}

constexpr float DropoutAt(const NormBlock& block, int32_t n, int32_t c) {
  return block.dropout.empty() ? 1 : block.dropout(0, n, c);
}

// The sums are of v - v0, where v0 is the first row, which keeps the variance accurate beside a large mean.
struct MomentTerms {
  NormBlock block;

  __device__ std::array<float, 3> operator()(int32_t f, int32_t n, int32_t c) const {
    const float v = ValueAt(block, f, n, c);
    const float shifted = v - ValueAt(block, 0, 0, c);
    return {shifted, shifted * shifted, v > 0 ? 1.0F : 0.0F};
  }
};

__device__ void SetMoments(const NormBlock& block, const std::array<double, 3>& sums, const ColumnMoments& moments,
                           int32_t c) {
  const auto count = static_cast<double>(block.mask.CountIn(block.in.shape()));
  const double shift = block.in.empty() ? 0 : ValueAt(block, 0, 0, c);
  moments.sum[c] = sums[0] + count * shift;
  moments.squares[c] = sums[1] + shift * (2 * sums[0] + count * shift);
  if (!moments.positive.empty()) moments.positive[c] = sums[2];
}

struct DerivTerms {
  NormBlock block;
  ConstCuSubVector center;
  ConstCuSubMatrix out_deriv;

  __device__ std::array<float, 2> operator()(int32_t f, int32_t n, int32_t c) const {
    const float g = Load(out_deriv, f, n, c) * DropoutAt(block, n, c);
    return {g, g * (ValueAt(block, f, n, c) - center[c])};
  }
};

}  // namespace

void ComputeMoments(const NormBlock& block, ColumnMoments moments) {
  SumColumns<3>(block.in.shape(), block.mask, MomentTerms{block},
                [=] __device__(int32_t c, const std::array<double, 3>& sums) { SetMoments(block, sums, moments, c); });
}

void MeasureTransform(const NormBlock& block, ColumnMoments moments, NormSettings settings, BatchMoments batch,
                      StoredMoments stored, RenormLimits limits, NormTransform transform) {
  SumColumns<3>(block.in.shape(), block.mask, MomentTerms{block},
                [=] __device__(int32_t c, const std::array<double, 3>& sums) {
                  SetMoments(block, sums, moments, c);
                  norm_columns::PoolColumn(moments, block.mask.CountIn(block.in.shape()), batch, c);
                  norm_columns::TransformColumn(settings, batch, stored, limits, transform, c);
                });
}

void ApplyNorm(const NormBlock& block, NormTransform transform, float bypass_scale, ConstCuSubMatrix bypass,
               CuSubMatrix out) {
  Map(out.shape(), [=] __device__(int32_t f, int32_t n, int32_t c) {
    const float normal = (ValueAt(block, f, n, c) - transform.center[c]) * transform.scale[c] + transform.offset[c];
    Store(normal * DropoutAt(block, n, c) + (bypass.empty() ? 0 : bypass_scale * Load(bypass, f, n, c)), out, f, n, c);
  });
}

void ComputeNormDerivSums(const NormBlock& block, ConstCuSubVector center, ConstCuSubMatrix out_deriv, CuSums sum,
                          CuSums dot) {
  SumColumns<2>(block.in.shape(), block.mask, DerivTerms{block, center, out_deriv},
                [=] __device__(int32_t c, const std::array<double, 2>& sums) {
                  sum[c] = sums[0];
                  dot[c] = sums[1];
                });
}

void MeasureDerivTerms(const NormBlock& block, ConstCuSubMatrix out_deriv, NormSettings settings, BatchMoments batch,
                       NormTransform transform, CuSums sum, CuSums dot, CuSubVector slope, CuSubVector intercept) {
  const int64_t rows = block.mask.CountIn(block.in.shape());
  SumColumns<2>(block.in.shape(), block.mask, DerivTerms{block, transform.center, out_deriv},
                [=] __device__(int32_t c, const std::array<double, 2>& sums) {
                  sum[c] = sums[0];
                  dot[c] = sums[1];
                  norm_columns::DeriveColumn(settings, batch, rows, transform.scale, sum, dot, slope, intercept, c);
                });
}

void NormBackprop(const NormBlock& block, NormDerivTransform transform, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv, CuSums deriv_squares) {
  const auto backprop = [=] __device__(int32_t f, int32_t n, int32_t c) {
    if (!block.mask.Has(f, n)) return 0.0F;
    const float v = ValueAt(block, f, n, c);
    const float dv = transform.scale[c] * Load(out_deriv, f, n, c) * DropoutAt(block, n, c) +
                     transform.slope[c] * (v - transform.center[c]) + transform.intercept[c];
    const float repair = transform.repair.empty() ? 0 : transform.repair[c];
    Store((!block.rectify || v > 0 ? dv : 0) + repair, in_deriv, f, n, c);
    return dv * dv;
  };
  ReduceColumns(block.in.shape(), {}, deriv_squares, backprop);
}

}  // namespace doppio::DOPPIO_BACKEND

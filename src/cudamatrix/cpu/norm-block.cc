// These passes are bound by memory, so the optional parts are tested inside the loops at no cost.

#include "cudamatrix/norm-block.h"

#include <array>
#include <limits>

#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/norm-block.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

// One row of a block's input.
struct BlockRow {
  BlockRow(const NormBlock& block, cpu::RowIndex row)
      : x(block.in.Row(row.frame, row.sequence)),
        dropout(block.dropout.empty() ? nullptr : block.dropout.Row(0, row.sequence)),
        floor(block.rectify ? 0 : -std::numeric_limits<float>::infinity()) {}

  template <typename Tag>
  HWY_INLINE auto Value(Tag d, int64_t i) const {
    return AtLeast(d, hn::LoadU(d, x + i), floor);
  }

  template <typename Tag, typename V>
  HWY_INLINE V Dropped(Tag d, V value, int64_t i) const {
    return dropout != nullptr ? hn::Mul(value, hn::LoadU(d, dropout + i)) : value;
  }

  const float* x;
  const float* dropout;
  float floor;
};

// Sums v - v0, its square, and the positives, where v0 is the first row.
void AddMomentRows(const NormBlock& block, cpu::RowRange rows, float* partial) {
  const int64_t dim = block.in.cols();
  const BlockRow first(block, {0, 0});
  for (const cpu::RowIndex index : rows) {
    if (!block.mask.Has(index.frame, index.sequence)) continue;
    ForEachVector(dim, [=, row = BlockRow(block, index)](auto d, int64_t i) HWY_ATTR {
      const auto v = row.Value(d, i);
      const auto shifted = hn::Sub(v, first.Value(d, i));
      AddTo(d, shifted, partial + i);
      AddTo(d, hn::Mul(shifted, shifted), partial + dim + i);
      AddTo(d, hn::IfThenElseZero(hn::Gt(v, hn::Zero(d)), hn::Set(d, 1.0F)), partial + 2 * dim + i);
    });
  }
}

void ApplyNormRows(const NormBlock& block, NormTransform t, float bypass_scale, ConstCuSubMatrix bypass,
                   CuSubMatrix out, cpu::RowRange rows) {
  for (const cpu::RowIndex index : rows) {
    const float* skip = bypass.empty() ? nullptr : bypass.Row(index.frame, index.sequence);
    float* y = out.Row(index.frame, index.sequence);
    ForEachVector(out.cols(), [=, row = BlockRow(block, index)](auto d, int64_t i) HWY_ATTR {
      const auto centered = hn::Sub(row.Value(d, i), hn::LoadU(d, &t.center[i]));
      auto value = row.Dropped(d, hn::MulAdd(centered, hn::LoadU(d, &t.scale[i]), hn::LoadU(d, &t.offset[i])), i);
      if (skip != nullptr) value = hn::MulAdd(hn::Set(d, bypass_scale), hn::LoadU(d, skip + i), value);
      hn::StoreU(value, d, y + i);
    });
  }
}

void AddDerivSumRows(const NormBlock& block, const float* center, ConstCuSubMatrix out_deriv, cpu::RowRange rows,
                     float* partial) {
  const int64_t dim = block.in.cols();
  for (const cpu::RowIndex index : rows) {
    if (!block.mask.Has(index.frame, index.sequence)) continue;
    const float* deriv = out_deriv.Row(index.frame, index.sequence);
    ForEachVector(dim, [=, row = BlockRow(block, index)](auto d, int64_t i) HWY_ATTR {
      const auto g = row.Dropped(d, hn::LoadU(d, deriv + i), i);
      AddTo(d, g, partial + i);
      AddTo(d, hn::Mul(g, hn::Sub(row.Value(d, i), hn::LoadU(d, center + i))), partial + dim + i);
    });
  }
}

void NormBackpropRows(const NormBlock& block, NormDerivTransform t, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv,
                      cpu::RowRange rows, float* squares) {
  const bool rectify = block.rectify;
  for (const cpu::RowIndex index : rows) {
    if (!block.mask.Has(index.frame, index.sequence)) continue;
    const float* deriv = out_deriv.Row(index.frame, index.sequence);
    float* dx = in_deriv.Row(index.frame, index.sequence);
    ForEachVector(block.in.cols(), [=, row = BlockRow(block, index)](auto d, int64_t i) HWY_ATTR {
      const auto v = row.Value(d, i);
      auto dv =
          hn::MulAdd(hn::Sub(v, hn::LoadU(d, &t.center[i])), hn::LoadU(d, &t.slope[i]), hn::LoadU(d, &t.intercept[i]));
      dv = hn::MulAdd(row.Dropped(d, hn::LoadU(d, deriv + i), i), hn::LoadU(d, &t.scale[i]), dv);
      AddTo(d, hn::Mul(dv, dv), squares + i);
      if (rectify) dv = hn::IfThenElseZero(hn::Gt(v, hn::Zero(d)), dv);
      hn::StoreU(t.repair.empty() ? dv : hn::Add(dv, hn::LoadU(d, &t.repair[i])), d, dx + i);
    });
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(AddMomentRows);
HWY_EXPORT(ApplyNormRows);
HWY_EXPORT(AddDerivSumRows);
HWY_EXPORT(NormBackpropRows);

void ComputeMoments(const NormBlock& block, ColumnMoments moments) {
  const std::array sums{moments.sum, moments.squares, moments.positive};
  for (const CuSums& sum : sums) Scale(0.0, sum);
  if (block.in.empty()) return;
  SumColumns(block.in.shape(), sums, [&](RowRange rows, float* partial) {
    HWY_DYNAMIC_DISPATCH(AddMomentRows)(block, rows, partial);
  });
  const auto count = static_cast<double>(block.mask.CountIn(block.in.shape()));
  for (int32_t c = 0; c < block.in.cols(); ++c) {
    const double shift = block.rectify ? std::max(block.in(0, 0, c), 0.0F) : block.in(0, 0, c);
    moments.squares[c] += shift * (2 * moments.sum[c] + count * shift);
    moments.sum[c] += count * shift;
  }
}

void ApplyNorm(const NormBlock& block, NormTransform transform, float bypass_scale, ConstCuSubMatrix bypass,
               CuSubMatrix out) {
  SplitRows(out.shape(), [&](RowRange rows) {
    HWY_DYNAMIC_DISPATCH(ApplyNormRows)(block, transform, bypass_scale, bypass, out, rows);
  });
}

void ComputeNormDerivSums(const NormBlock& block, ConstCuSubVector center, ConstCuSubMatrix out_deriv, CuSums sum,
                          CuSums dot) {
  const std::array sums{sum, dot};
  for (const CuSums& each : sums) Scale(0.0, each);
  SumColumns(block.in.shape(), sums, [&](RowRange rows, float* partial) {
    HWY_DYNAMIC_DISPATCH(AddDerivSumRows)(block, center.data(), out_deriv, rows, partial);
  });
}

void NormBackprop(const NormBlock& block, NormDerivTransform transform, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv, CuSums deriv_squares) {
  SumColumns(block.in.shape(), {&deriv_squares, 1}, [&](RowRange rows, float* partial) {
    HWY_DYNAMIC_DISPATCH(NormBackpropRows)(block, transform, out_deriv, in_deriv, rows, partial);
  });
}

}  // namespace doppio::cpu
#endif

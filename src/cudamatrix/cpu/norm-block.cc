// The optional parts of these passes are tested inside the loops, which costs little. Sums go down a few rows in
// registers before they are added up in double precision.

#include "cudamatrix/norm-block.h"

#include <array>
#include <limits>

#include "base/threads.h"
#include "cudamatrix/cpu/row-passes.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/norm-block.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/typed-row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

// One row of a block's input.
template <bool kAnyType>
struct BlockRow {
  BlockRow(const NormBlock& block, cpu::RowIndex row)
      : x(RowOf<kAnyType>(block.in, row)),
        dropout(block.dropout.empty() ? nullptr : block.dropout.Row(0, row.sequence)) {}

  template <typename Tag, typename V>
  HWY_INLINE V Dropped(Tag d, V value, int64_t i) const {
    return dropout != nullptr ? hn::Mul(value, hn::LoadU(d, dropout + i)) : value;
  }

  TypedRow<kAnyType, const float> x;
  const float* dropout;
};

inline float FloorOf(const NormBlock& block) { return block.rectify ? 0 : -std::numeric_limits<float>::infinity(); }

// In single precision it sums v - v0, where v0 is the first of a few rows.
template <bool kAnyType>
void AddMomentRows(const NormBlock& block, cpu::RowRange rows, double* moments) {
  const int64_t dim = block.in.cols();
  const float floor = FloorOf(block);
  cpu::ForEachFewRows(rows, block.mask, [&](std::span<const cpu::RowIndex> few) HWY_ATTR {
    std::array<TypedRow<kAnyType, const float>, cpu::kFewRows> in;
    for (size_t r = 0; r < few.size(); ++r) in[r] = RowOf<kAnyType>(block.in, few[r]);
    const size_t size = few.size();
    const auto count = static_cast<double>(size);
    ForEachVector(dim, [&](auto d, int64_t i) HWY_ATTR {
      const auto first = AtLeast(d, in[0].Load(d, i), floor);
      auto sum = hn::Zero(d);
      auto squares = hn::Zero(d);
      auto positive = hn::Zero(d);
#pragma GCC unroll 2
      for (size_t r = 0; r < size; ++r) {
        const auto v = AtLeast(d, in[r].Load(d, i), floor);
        const auto shifted = hn::Sub(v, first);
        sum = hn::Add(sum, shifted);
        squares = hn::MulAdd(shifted, shifted, squares);
        positive = hn::Add(positive, hn::IfThenElseZero(hn::Gt(v, hn::Zero(d)), hn::Set(d, 1.0F)));
      }
      InDoublePrecision(
          d,
          [&](auto dd, int64_t j, auto shift, auto s, auto q) HWY_ATTR {
            const auto total = hn::MulAdd(hn::Set(dd, count), shift, s);
            AddTo(dd, total, moments + i + j);
            AddTo(dd, hn::MulAdd(shift, hn::Add(total, s), q), moments + dim + i + j);
          },
          first, sum, squares);
      AddToDoubles(d, positive, moments + 2 * dim + i);
    });
  });
}

void AddMomentsHere(const NormBlock& block, cpu::RowRange rows, double* moments) {
  (block.in.is_bf16() ? AddMomentRows<true> : AddMomentRows<false>)(block, rows, moments);
}

template <bool kAnyType>
void ApplyNormRows(const NormBlock& block, NormTransform t, float bypass_scale, ConstCuSubMatrix bypass,
                   CuSubMatrix out, cpu::RowRange rows) {
  const float floor = FloorOf(block);
  const bool skips = !bypass.empty();
  for (const cpu::RowIndex index : rows) {
    const BlockRow<kAnyType> row(block, index);
    const auto skip = RowOf<kAnyType>(skips ? bypass : block.in, index);
    const auto y = RowOf<kAnyType>(out, index);
    ForEachVector(out.cols(), [=](auto d, int64_t i) HWY_ATTR {
      const auto centered = hn::Sub(AtLeast(d, row.x.Load(d, i), floor), hn::LoadU(d, &t.center[i]));
      const auto value = row.Dropped(d, hn::MulAdd(centered, hn::LoadU(d, &t.scale[i]), hn::LoadU(d, &t.offset[i])), i);
      y.Store(d, skips ? hn::MulAdd(hn::Set(d, bypass_scale), skip.Load(d, i), value) : value, i);
    });
  }
}

void ApplyNormHere(const NormBlock& block, NormTransform t, float bypass_scale, ConstCuSubMatrix bypass,
                   CuSubMatrix out, cpu::RowRange rows) {
  const bool any = block.in.is_bf16() || bypass.is_bf16() || out.is_bf16();
  (any ? ApplyNormRows<true> : ApplyNormRows<false>)(block, t, bypass_scale, bypass, out, rows);
}

template <bool kAnyType>
void AddDerivSumRows(const NormBlock& block, const float* center, ConstCuSubMatrix out_deriv, cpu::RowRange rows,
                     float* partial) {
  const int64_t dim = block.in.cols();
  const float floor = FloorOf(block);
  for (const cpu::RowIndex index : rows) {
    if (!block.mask.Has(index.frame, index.sequence)) continue;
    const auto deriv = RowOf<kAnyType>(out_deriv, index);
    ForEachVector(dim, [=, row = BlockRow<kAnyType>(block, index)](auto d, int64_t i) HWY_ATTR {
      const auto g = row.Dropped(d, deriv.Load(d, i), i);
      AddTo(d, g, partial + i);
      AddTo(d, hn::Mul(g, hn::Sub(AtLeast(d, row.x.Load(d, i), floor), hn::LoadU(d, center + i))), partial + dim + i);
    });
  }
}

void AddDerivSumsHere(const NormBlock& block, const float* center, ConstCuSubMatrix out_deriv, cpu::RowRange rows,
                      float* partial) {
  const bool any = block.in.is_bf16() || out_deriv.is_bf16();
  (any ? AddDerivSumRows<true> : AddDerivSumRows<false>)(block, center, out_deriv, rows, partial);
}

template <bool kAnyType>
void NormBackpropRows(const NormBlock& block, NormDerivTransform t, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv,
                      cpu::RowRange rows, float* squares) {
  const bool rectify = block.rectify;
  const float floor = FloorOf(block);
  for (const cpu::RowIndex index : rows) {
    if (!block.mask.Has(index.frame, index.sequence)) continue;
    const auto deriv = RowOf<kAnyType>(out_deriv, index);
    const auto dx = RowOf<kAnyType>(in_deriv, index);
    ForEachVector(block.in.cols(), [=, row = BlockRow<kAnyType>(block, index)](auto d, int64_t i) HWY_ATTR {
      const auto v = AtLeast(d, row.x.Load(d, i), floor);
      auto dv =
          hn::MulAdd(hn::Sub(v, hn::LoadU(d, &t.center[i])), hn::LoadU(d, &t.slope[i]), hn::LoadU(d, &t.intercept[i]));
      dv = hn::MulAdd(row.Dropped(d, deriv.Load(d, i), i), hn::LoadU(d, &t.scale[i]), dv);
      AddTo(d, hn::Mul(dv, dv), squares + i);
      if (rectify) dv = hn::IfThenElseZero(hn::Gt(v, hn::Zero(d)), dv);
      dx.Store(d, t.repair.empty() ? dv : hn::Add(dv, hn::LoadU(d, &t.repair[i])), i);
    });
  }
}

void NormBackpropHere(const NormBlock& block, NormDerivTransform t, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv,
                      cpu::RowRange rows, float* squares) {
  const bool any = block.in.is_bf16() || out_deriv.is_bf16() || in_deriv.is_bf16();
  (any ? NormBackpropRows<true> : NormBackpropRows<false>)(block, t, out_deriv, in_deriv, rows, squares);
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(AddMomentsHere);
HWY_EXPORT(ApplyNormHere);
HWY_EXPORT(AddDerivSumsHere);
HWY_EXPORT(NormBackpropHere);

void AddMomentsOfRows(const NormBlock& block, RowRange rows, double* moments) {
  HWY_DYNAMIC_DISPATCH(AddMomentsHere)(block, rows, moments);
}

void ApplyNormToRows(const NormBlock& block, NormTransform transform, float bypass_scale, ConstCuSubMatrix bypass,
                     CuSubMatrix out, RowRange rows) {
  HWY_DYNAMIC_DISPATCH(ApplyNormHere)(block, transform, bypass_scale, bypass, out, rows);
}

void ComputeMoments(const NormBlock& block, ColumnMoments moments) {
  const Shape shape = block.in.shape();
  const std::array sums{moments.sum, moments.squares, moments.positive};
  for (const CuSums& sum : sums) Scale(0.0, sum);
  if (shape.size() == 0) return;
  const ShareSums shares(NumPieces(shape.rows(), GrainFor(shape.cols)), sums, shape.cols);
  ParallelFor(shape.rows(), GrainFor(shape.cols), [&](int share, int64_t begin, int64_t end) {
    AddMomentsOfRows(block, {shape, begin, end}, shares.Of(share));
  });
  shares.AddUp();
}

void ApplyNorm(const NormBlock& block, NormTransform transform, float bypass_scale, ConstCuSubMatrix bypass,
               CuSubMatrix out) {
  SplitRows(out.shape(), [&](RowRange rows) { ApplyNormToRows(block, transform, bypass_scale, bypass, out, rows); });
}

void ComputeNormDerivSums(const NormBlock& block, ConstCuSubVector center, ConstCuSubMatrix out_deriv, CuSums sum,
                          CuSums dot) {
  const std::array sums{sum, dot};
  for (const CuSums& each : sums) Scale(0.0, each);
  SumColumns(block.in.shape(), sums, [&](RowRange rows, float* partial) {
    HWY_DYNAMIC_DISPATCH(AddDerivSumsHere)(block, center.data(), out_deriv, rows, partial);
  });
}

void NormBackprop(const NormBlock& block, NormDerivTransform transform, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv, CuSums deriv_squares) {
  SumColumns(block.in.shape(), {&deriv_squares, 1}, [&](RowRange rows, float* partial) {
    HWY_DYNAMIC_DISPATCH(NormBackpropHere)(block, transform, out_deriv, in_deriv, rows, partial);
  });
}

}  // namespace doppio::cpu
#endif

// The passes of batch normalization. A thread takes a strip of each row, and so has kWidth sets of sums.

#include "cudamatrix/norm-block.h"

#include <array>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/cuda/strips.h"
#include "cudamatrix/device/norm-columns.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

template <typename... Operands>
bool AllHaveQuads(const NormBlock& block, const Operands&... operands) {
  return HasQuads(block.in) && HasQuads(block.dropout) && (... && HasQuads(operands));
}

template <size_t kWidth>
__device__ Strip<kWidth> ValuesAt(const NormBlock& block, int32_t f, int32_t n, int32_t i) {
  Strip<kWidth> values = LoadStrip<kWidth>(block.in, f, n, i);
  for (float& value : values) value = block.rectify ? AtLeast(value, 0) : value;
  return values;
}

template <size_t kWidth>
__device__ void ApplyDropout(const NormBlock& block, int32_t n, int32_t i, Strip<kWidth>& values) {
  if (block.dropout.data() == nullptr) return;
  const Strip<kWidth> mask = LoadStrip<kWidth>(block.dropout.Row(0, n), i);
  for (size_t k = 0; k < kWidth; ++k) values[k] *= mask[k];
}

// Calls finish(col, its kSums sums) for each column of a strip.
template <size_t kWidth, size_t kSums, typename Finish>
struct EachColumn {
  Finish finish;

  __device__ void operator()(int32_t i, const std::array<double, kWidth * kSums>& all) const {
    for (size_t k = 0; k < kWidth; ++k) {
      std::array<double, kSums> sums;
      for (size_t s = 0; s < kSums; ++s) sums[s] = all[k * kSums + s];
      finish(static_cast<int32_t>(i * kWidth + k), sums);
    }
  }
};

// Terms<kWidth> is made of the operands, and gives kSums terms for each column of a strip.
template <template <size_t> typename Terms, size_t kSums, typename Finish, typename... Operands>
void SumStrips(bool quads, Shape shape, RowMask mask, Finish finish, bool wanted, const Operands&... operands) {
  quads ? SumColumns<4 * kSums>(InStrips<4>(shape), mask, Terms<4>{operands...}, EachColumn<4, kSums, Finish>{finish},
                                wanted)
        : SumColumns<kSums>(shape, mask, Terms<1>{operands...}, finish, wanted);
}

// The sums are of v - v0, where v0 is the first row, which keeps the variance accurate beside a large mean.
template <size_t kWidth>
struct MomentTerms {
  NormBlock block;

  __device__ Strip<3 * kWidth> operator()(int32_t f, int32_t n, int32_t i) const {
    const Strip<kWidth> v = ValuesAt<kWidth>(block, f, n, i);
    const Strip<kWidth> v0 = ValuesAt<kWidth>(block, 0, 0, i);
    Strip<3 * kWidth> terms;
    for (size_t k = 0; k < kWidth; ++k) {
      terms[3 * k] = v[k] - v0[k];
      terms[3 * k + 1] = terms[3 * k] * terms[3 * k];
      terms[3 * k + 2] = v[k] > 0 ? 1 : 0;
    }
    return terms;
  }
};

// Goes on to the transform, unless that is empty.
struct MomentsDone {
  NormBlock block;
  ColumnMoments moments;
  NormSettings settings;
  BatchMoments batch;
  StoredMoments stored;
  RenormLimits limits;
  NormTransform transform;

  __device__ void operator()(int32_t c, const std::array<double, 3>& sums) const {
    const int64_t rows = block.mask.CountIn(block.in.shape());
    const auto count = static_cast<double>(rows);
    const double shift = block.in.empty() ? 0 : ValuesAt<1>(block, 0, 0, c)[0];
    moments.sum[c] = sums[0] + count * shift;
    moments.squares[c] = sums[1] + shift * (2 * sums[0] + count * shift);
    if (!moments.positive.empty()) moments.positive[c] = sums[2];
    if (transform.scale.empty()) return;
    cudamatrix::PoolColumn(moments, rows, batch, c);
    cudamatrix::TransformColumn(settings, batch, stored, limits, transform, c);
  }
};

template <size_t kWidth>
struct Normalized {
  NormBlock block;
  NormTransform transform;
  float bypass_scale;
  ConstCuSubMatrix bypass;
  CuSubMatrix out;

  __device__ void operator()(int32_t f, int32_t n, int32_t i) const {
    Strip<kWidth> y = ValuesAt<kWidth>(block, f, n, i);
    const Strip<kWidth> around = bypass.data() == nullptr ? Strip<kWidth>{} : LoadStrip<kWidth>(bypass, f, n, i);
    const Strip<kWidth> center = LoadStrip<kWidth>(transform.center.data(), i);
    const Strip<kWidth> scale = LoadStrip<kWidth>(transform.scale.data(), i);
    const Strip<kWidth> offset = LoadStrip<kWidth>(transform.offset.data(), i);
    for (size_t k = 0; k < kWidth; ++k) y[k] = (y[k] - center[k]) * scale[k] + offset[k];
    ApplyDropout(block, n, i, y);
    for (size_t k = 0; k < kWidth; ++k) y[k] += bypass_scale * around[k];
    StoreStrip(y, out, f, n, i);
  }
};

template <size_t kWidth>
struct DerivTerms {
  NormBlock block;
  ConstCuSubVector center;
  ConstCuSubMatrix out_deriv;

  __device__ Strip<2 * kWidth> operator()(int32_t f, int32_t n, int32_t i) const {
    Strip<kWidth> g = LoadStrip<kWidth>(out_deriv, f, n, i);
    const Strip<kWidth> v = ValuesAt<kWidth>(block, f, n, i);
    const Strip<kWidth> mean = LoadStrip<kWidth>(center.data(), i);
    ApplyDropout(block, n, i, g);
    Strip<2 * kWidth> terms;
    for (size_t k = 0; k < kWidth; ++k) {
      terms[2 * k] = g[k];
      terms[2 * k + 1] = g[k] * (v[k] - mean[k]);
    }
    return terms;
  }
};

// Goes on to the slope and the intercept, unless those are empty.
struct DerivSumsDone {
  CuSums sum;
  CuSums dot;
  NormSettings settings;
  BatchMoments batch;
  int64_t rows;
  ConstCuSubVector scale;
  CuSubVector slope;
  CuSubVector intercept;

  __device__ void operator()(int32_t c, const std::array<double, 2>& sums) const {
    sum[c] = sums[0];
    dot[c] = sums[1];
    if (!slope.empty()) cudamatrix::DeriveColumn(settings, batch, rows, scale, sum, dot, slope, intercept, c);
  }
};

// Writes dx, and gives dv^2.
template <size_t kWidth>
struct Backprop {
  NormBlock block;
  NormDerivTransform transform;
  ConstCuSubMatrix out_deriv;
  CuSubMatrix in_deriv;

  __device__ Strip<kWidth> operator()(int32_t f, int32_t n, int32_t i) const {
    Strip<kWidth> dv = LoadStrip<kWidth>(out_deriv, f, n, i);
    const Strip<kWidth> v = ValuesAt<kWidth>(block, f, n, i);
    const Strip<kWidth> center = LoadStrip<kWidth>(transform.center.data(), i);
    const Strip<kWidth> scale = LoadStrip<kWidth>(transform.scale.data(), i);
    const Strip<kWidth> slope = LoadStrip<kWidth>(transform.slope.data(), i);
    const Strip<kWidth> intercept = LoadStrip<kWidth>(transform.intercept.data(), i);
    Strip<kWidth> dx = transform.repair.empty() ? Strip<kWidth>{} : LoadStrip<kWidth>(transform.repair.data(), i);
    ApplyDropout(block, n, i, dv);
    for (size_t k = 0; k < kWidth; ++k) {
      dv[k] = scale[k] * dv[k] + slope[k] * (v[k] - center[k]) + intercept[k];
      dx[k] += !block.rectify || v[k] > 0 ? dv[k] : 0;
      dv[k] *= dv[k];
    }
    StoreStrip(dx, in_deriv, f, n, i);
    return dv;
  }
};

// An empty view then has no data, which is quicker for a kernel to ask.
ConstCuSubMatrix NullIfEmpty(ConstCuSubMatrix view) { return view.empty() ? ConstCuSubMatrix() : view; }

NormBlock Tidied(const NormBlock& block) { return {block.in, block.mask, block.rectify, NullIfEmpty(block.dropout)}; }

void SumMoments(const MomentsDone& done) {
  const NormBlock& block = done.block;
  SumStrips<MomentTerms, 3>(AllHaveQuads(block), block.in.shape(), block.mask, done, true, block);
}

void SumDerivs(const NormBlock& block, ConstCuSubVector center, ConstCuSubMatrix out_deriv, const DerivSumsDone& done) {
  SumStrips<DerivTerms, 2>(AllHaveQuads(block, center, out_deriv), block.in.shape(), block.mask, done, true,
                           Tidied(block), center, out_deriv);
}

}  // namespace

void ComputeMoments(const NormBlock& block, ColumnMoments moments) { SumMoments({block, moments}); }

void MeasureTransform(const NormBlock& block, ColumnMoments moments, NormSettings settings, BatchMoments batch,
                      StoredMoments stored, RenormLimits limits, NormTransform transform) {
  SumMoments({block, moments, settings, batch, stored, limits, transform});
}

void ApplyNorm(const NormBlock& block, NormTransform t, float bypass_scale, ConstCuSubMatrix bypass, CuSubMatrix out) {
  AllHaveQuads(block, t.center, t.scale, t.offset, bypass, out)
      ? Map(InStrips<4>(out.shape()), Normalized<4>{Tidied(block), t, bypass_scale, NullIfEmpty(bypass), out}, 2)
      : Map(out.shape(), Normalized<1>{Tidied(block), t, bypass_scale, NullIfEmpty(bypass), out});
}

void ComputeNormDerivSums(const NormBlock& block, ConstCuSubVector center, ConstCuSubMatrix out_deriv, CuSums sum,
                          CuSums dot) {
  SumDerivs(block, center, out_deriv, {sum, dot});
}

void MeasureDerivTerms(const NormBlock& block, ConstCuSubMatrix out_deriv, NormSettings settings, BatchMoments batch,
                       NormTransform transform, CuSums sum, CuSums dot, CuSubVector slope, CuSubVector intercept) {
  SumDerivs(block, transform.center, out_deriv,
            {sum, dot, settings, batch, block.mask.CountIn(block.in.shape()), transform.scale, slope, intercept});
}

void NormBackprop(const NormBlock& block, NormDerivTransform t, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv,
                  CuSums deriv_squares) {
  SumStrips<Backprop, 1>(AllHaveQuads(block, t.center, t.scale, t.slope, t.intercept, t.repair, out_deriv, in_deriv),
                         block.in.shape(), block.mask, AddToSums{deriv_squares}, !deriv_squares.empty(), Tidied(block),
                         t, out_deriv, in_deriv);
}

}  // namespace doppio::DOPPIO_BACKEND

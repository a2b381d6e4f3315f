// The elementwise kernels that are hot enough to be vectorized by hand.

#include "cudamatrix/elementwise.h"

#include <cstring>

#include "base/threads.h"
#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/elementwise.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/typed-row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

void AxpbyRun(float a, const float* x, float b, float* y, int64_t count) {
  if (b == 0) {
    ForEachVector(
        count, [=](auto d, int64_t i) HWY_ATTR { hn::StoreU(hn::Mul(hn::Set(d, a), hn::LoadU(d, x + i)), d, y + i); });
    return;
  }
  ForEachVector(count, [=](auto d, int64_t i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::Set(d, a), hn::LoadU(d, x + i), hn::Mul(hn::Set(d, b), hn::LoadU(d, y + i))), d, y + i);
  });
}

void AddAndScaleRun(float a, float* x, float b, float* y, int64_t count) {
  ForEachVector(count, [=](auto d, int64_t i) HWY_ATTR {
    const auto value = hn::LoadU(d, x + i);
    hn::StoreU(hn::MulAdd(hn::Set(d, a), value, hn::LoadU(d, y + i)), d, y + i);
    hn::StoreU(b == 0 ? hn::Zero(d) : hn::Mul(hn::Set(d, b), value), d, x + i);
  });
}

void AxpbyTypedRows(float a, ConstCuSubMatrix x, float b, CuSubMatrix y, cpu::RowRange rows) {
  for (const cpu::RowIndex index : rows) {
    ForEachVector(y.cols(), [=, from = RowOf(x, index), to = RowOf(y, index)](auto d, int64_t i) HWY_ATTR {
      const auto old = b == 0 ? hn::Zero(d) : hn::Mul(hn::Set(d, b), to.Load(d, i));
      to.Store(d, hn::MulAdd(hn::Set(d, a), from.Load(d, i), old), i);
    });
  }
}

double DotRun(const float* a, const float* b, int64_t count) {
  constexpr int64_t kInSinglePrecision = 1024;
  double sum = 0;
  for (int64_t first = 0; first < count; first += kInSinglePrecision) {
    sum += SumVectors(std::min(kInSinglePrecision, count - first), [=](auto d, int64_t i) HWY_ATTR {
      return hn::Mul(hn::LoadU(d, a + first + i), hn::LoadU(d, b + first + i));
    });
  }
  return sum;
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(AxpbyRun);
HWY_EXPORT(AddAndScaleRun);
HWY_EXPORT(AxpbyTypedRows);
HWY_EXPORT(DotRun);

namespace {

void AxpbyRows(float a, ConstCuSubMatrix x, float b, CuSubMatrix y) {
  SplitRows(y.shape(), [&](RowRange rows) {
    if (x.is_bf16() || y.is_bf16()) return HWY_DYNAMIC_DISPATCH(AxpbyTypedRows)(a, x, b, y, rows);
    for (const auto [f, n] : rows) HWY_DYNAMIC_DISPATCH(AxpbyRun)(a, x.Row(f, n), b, y.Row(f, n), y.cols());
  });
}

}  // namespace

void Copy(ConstCuSubMatrix in, CuSubMatrix out) {
  if (in.data() == out.data()) return;
  SplitRows(out.shape(), [&](RowRange rows) {
    for (const auto [f, n] : rows) std::memcpy(out.Row(f, n), in.Row(f, n), out.cols() * sizeof(float));
  });
}

void CopyScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out) {
  if (scale == 1 && !in.is_bf16() && !out.is_bf16()) return doppio::Copy(in, out);
  AxpbyRows(scale, in, 0, out);
}

void AddScaled(float scale, ConstCuSubMatrix in, CuSubMatrix out) {
  if (out.frame_stride() != 0) return AxpbyRows(scale, in, 1, out);
  for (int32_t f = 0; f < out.frames(); ++f) AxpbyRows(scale, in.Frames(f, 1), 1, out.Frames(f, 1));
}

void Axpby(float a, ConstCuSubVector x, float b, CuSubVector y) {
  ParallelFor(std::ssize(y), GrainFor(1), [&](int, int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(AxpbyRun)(a, x.data() + begin, b, y.data() + begin, end - begin);
  });
}

void AddAndScale(float a, CuSubVector x, float b, CuSubVector y) {
  ParallelFor(std::ssize(y), GrainFor(1), [&](int, int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(AddAndScaleRun)(a, x.data() + begin, b, y.data() + begin, end - begin);
  });
}

void AddAndMeasure(float a, ConstCuSubVector x, CuSubVector y, CuSums total) {
  constexpr int64_t kInCache = 1024;
  total[0] += SumPieces(std::ssize(y), GrainFor(1), [&](int64_t begin, int64_t end) {
    double sum = 0;
    for (int64_t i = begin; i < end; i += kInCache) {
      if (a != 0) HWY_DYNAMIC_DISPATCH(AxpbyRun)(a, &x[i], 1, &y[i], std::min(kInCache, end - i));
      sum += HWY_DYNAMIC_DISPATCH(DotRun)(&y[i], &y[i], std::min(kInCache, end - i));
    }
    return sum;
  });
}

void AddDot(ConstCuSubVector a, ConstCuSubVector b, CuSums total) {
  total[0] += SumPieces(std::ssize(a), GrainFor(1), [&](int64_t begin, int64_t end) {
    return HWY_DYNAMIC_DISPATCH(DotRun)(a.data() + begin, b.data() + begin, end - begin);
  });
}

void AddDot(ConstCuSubMatrix a, ConstCuSubMatrix b, RowMask mask, CuSums total) {
  if (a.empty()) return;
  total[0] += SumPieces(a.rows(), GrainFor(a.cols()), [&](int64_t begin, int64_t end) {
    double sum = 0;
    for (const auto [f, n] : RowRange(a.shape(), begin, end)) {
      if (mask.Has(f, n)) sum += HWY_DYNAMIC_DISPATCH(DotRun)(a.Row(f, n), b.Row(f, n), a.cols());
    }
    return sum;
  });
}

}  // namespace doppio::cpu
#endif

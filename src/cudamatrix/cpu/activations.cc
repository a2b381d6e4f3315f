#include "cudamatrix/activations.h"

#include <cmath>

#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/activations.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

template <typename Function>
HWY_INLINE void MapRow(const float* x, float* y, int64_t dim, const Function& function) {
  ForEachVector(dim, [&](auto d, int64_t i) HWY_ATTR { hn::StoreU(function(d, hn::LoadU(d, x + i)), d, y + i); });
}

float LogSumExp(const float* x, int64_t dim) {
  const hn::ScalableTag<float> full;
  const auto lanes = static_cast<int64_t>(hn::Lanes(full));
  auto maxima = hn::Set(full, x[0]);
  int64_t i = 0;
  for (; i + lanes <= dim; i += lanes) maxima = hn::Max(maxima, hn::LoadU(full, x + i));
  float largest = hn::GetLane(hn::MaxOfLanes(full, maxima));
  for (; i < dim; ++i) largest = std::max(largest, x[i]);
  return largest + std::log(SumVectors(dim, [=](auto d, int64_t j) HWY_ATTR {
           return ExpKeepingNan(d, hn::Sub(hn::LoadU(d, x + j), hn::Set(d, largest)));
         }));
}

void ActivateRow(Activation activation, const float* x, float* y, int64_t dim) {
  switch (activation) {
    case Activation::kRectifier:
      return MapRow(x, y, dim, [](auto d, auto v) HWY_ATTR { return AtLeast(d, v, 0); });
    case Activation::kSigmoid:
      return MapRow(x, y, dim, [](auto d, auto v) HWY_ATTR { return Logistic(d, v); });
    case Activation::kTanh:
      return MapRow(x, y, dim, [](auto d, auto v) HWY_ATTR { return TanhKeepingNan(d, v); });
    case Activation::kSoftmax:
      return MapRow(x, y, dim, [total = LogSumExp(x, dim)](auto d, auto v) HWY_ATTR {
        return AtLeast(d, ExpKeepingNan(d, hn::Sub(v, hn::Set(d, total))), 1e-20F);
      });
    case Activation::kLogSoftmax:
      return MapRow(x, y, dim,
                    [total = LogSumExp(x, dim)](auto d, auto v) HWY_ATTR { return hn::Sub(v, hn::Set(d, total)); });
  }
}

void BackpropRow(Activation activation, const float* out, const float* out_deriv, const float* repair, float* in_deriv,
                 int64_t dim) {
  // deriv(tag, y, g, repair) is dx.
  const auto map = [=](const auto& deriv) HWY_ATTR {
    ForEachVector(dim, [&](auto d, int64_t i) HWY_ATTR {
      const auto r = repair != nullptr ? hn::LoadU(d, repair + i) : hn::Zero(d);
      hn::StoreU(deriv(d, hn::LoadU(d, out + i), hn::LoadU(d, out_deriv + i), r), d, in_deriv + i);
    });
  };
  switch (activation) {
    case Activation::kRectifier:
      return map([](auto d, auto y, auto g, auto r)
                     HWY_ATTR { return hn::Add(hn::IfThenElseZero(hn::Gt(y, hn::Zero(d)), g), r); });
    case Activation::kSigmoid:
      return map([](auto d, auto y, auto g, auto r) HWY_ATTR {
        const auto rest = hn::Sub(hn::Set(d, 1.0F), y);
        return hn::MulAdd(hn::Mul(y, rest), g, hn::Mul(r, hn::Sub(rest, y)));
      });
    case Activation::kTanh:
      return map([](auto d, auto y, auto g, auto r)
                     HWY_ATTR { return hn::NegMulAdd(r, y, hn::Mul(g, hn::NegMulAdd(y, y, hn::Set(d, 1.0F)))); });
    case Activation::kSoftmax: {
      const float dot = SumVectors(
          dim, [=](auto d, int64_t i) HWY_ATTR { return hn::Mul(hn::LoadU(d, out + i), hn::LoadU(d, out_deriv + i)); });
      return map([=](auto d, auto y, auto g, auto) HWY_ATTR { return hn::Mul(y, hn::Sub(g, hn::Set(d, dot))); });
    }
    case Activation::kLogSoftmax: {
      const float sum = SumVectors(dim, [=](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, out_deriv + i); });
      return map([=](auto d, auto y, auto g, auto)
                     HWY_ATTR { return hn::NegMulAdd(ExpKeepingNan(d, y), hn::Set(d, sum), g); });
    }
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(ActivateRow);
HWY_EXPORT(BackpropRow);

void Activate(Activation activation, ConstCuSubMatrix in, CuSubMatrix out) {
  SplitRows(in.shape(), [&](RowRange rows) {
    for (const auto [f, n] : rows)
      HWY_DYNAMIC_DISPATCH(ActivateRow)(activation, in.Row(f, n), out.Row(f, n), in.cols());
  });
}

void ActivationBackprop(Activation activation, ConstCuSubMatrix out, ConstCuSubMatrix out_deriv,
                        ConstCuSubVector repair, CuSubMatrix in_deriv) {
  const float* repairs = repair.empty() ? nullptr : repair.data();
  SplitRows(out.shape(), [&](RowRange rows) {
    const auto backprop = HWY_DYNAMIC_DISPATCH(BackpropRow);
    for (const auto [f, n] : rows) {
      backprop(activation, out.Row(f, n), out_deriv.Row(f, n), repairs, in_deriv.Row(f, n), out.cols());
    }
  });
}

}  // namespace doppio::cpu
#endif

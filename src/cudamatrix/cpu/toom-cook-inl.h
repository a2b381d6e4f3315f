// The transforms of taps.h, at the points 0, 1, -1, 2 and infinity. With V_n the matrix that evaluates a polynomial of
// n terms there, and m outputs y of r taps w on the inputs x:
//
//   y  = V_m^T (weight * V_r w  .*  B x)          dw = V_r^T (weight * V_m dy  .*  B x)
//
// Included once per target, so the guard toggles.
#if defined(DOPPIO_CUDAMATRIX_CPU_TOOM_COOK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DOPPIO_CUDAMATRIX_CPU_TOOM_COOK_INL_H_
#undef DOPPIO_CUDAMATRIX_CPU_TOOM_COOK_INL_H_
#else
#define DOPPIO_CUDAMATRIX_CPU_TOOM_COOK_INL_H_
#endif

#include <array>

#include "cudamatrix/cpu/simd-inl.h"
#include "cudamatrix/cpu/taps.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

// One over the product of a point's differences from the other finite ones.
inline constexpr std::array<float, cpu::kPoints> kPointWeights{1.0F / 2, -1.0F / 2, -1.0F / 6, 1.0F / 6, 1};

// Each of these gets its operands from in(i), and hands its results to out(i, vector).

// B x. A row of B has the coefficients of the polynomial whose roots are the other finite points.
template <typename Tag, typename In, typename Out>
HWY_INLINE void TransformInputs(Tag d, const In& in, const Out& out) {
  const auto two = hn::Set(d, 2.0F);
  const auto x1 = in(1);
  const auto x2 = in(2);
  const auto x3 = in(3);
  const auto odd = hn::Sub(x3, x1);
  const auto rise = hn::Sub(x3, x2);
  out(0, hn::MulAdd(two, hn::Sub(in(0), x2), odd));
  out(1, hn::NegMulAdd(two, x1, rise));
  out(2, hn::MulAdd(two, hn::Sub(x1, x2), rise));
  out(3, odd);
  out(4, hn::NegMulAdd(two, odd, hn::Sub(in(4), x2)));
}

// V_n c
template <int32_t kTerms, typename Tag, typename In, typename Out>
HWY_INLINE void Evaluate(Tag d, const In& in, const Out& out) {
  const auto first = in(0);
  const auto second = in(1);
  auto even = first;
  auto odd = second;
  auto at_two = hn::MulAdd(hn::Set(d, 2.0F), second, first);
  auto last = second;
  if constexpr (kTerms > 2) {
    last = in(2);
    even = hn::Add(even, last);
    at_two = hn::MulAdd(hn::Set(d, 4.0F), last, at_two);
  }
  if constexpr (kTerms > 3) {
    last = in(3);
    odd = hn::Add(odd, last);
    at_two = hn::MulAdd(hn::Set(d, 8.0F), last, at_two);
  }
  out(0, first);
  out(1, hn::Add(even, odd));
  out(2, hn::Sub(even, odd));
  out(3, at_two);
  out(4, last);
}

// V_n^T v
template <int32_t kTerms, typename Tag, typename In, typename Out>
HWY_INLINE void Collect(Tag d, const In& in, const Out& out) {
  const auto even = hn::Add(in(1), in(2));
  const auto odd = hn::Sub(in(1), in(2));
  const auto at_two = in(3);
  const auto at_infinity = in(4);
  out(0, hn::Add(hn::Add(in(0), even), at_two));
#pragma GCC unroll 4
  for (int32_t i = 1; i < kTerms; ++i) {
    const auto term = hn::MulAdd(hn::Set(d, static_cast<float>(1 << i)), at_two, i % 2 == 0 ? even : odd);
    out(i, i + 1 < kTerms ? term : hn::Add(term, at_infinity));
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Helpers for Highway kernels. Included once per target, so the guard toggles.
#if defined(DOPPIO_CUDAMATRIX_CPU_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DOPPIO_CUDAMATRIX_CPU_SIMD_INL_H_
#undef DOPPIO_CUDAMATRIX_CPU_SIMD_INL_H_
#else
#define DOPPIO_CUDAMATRIX_CPU_SIMD_INL_H_
#endif

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Calls body(tag, i) on whole vectors that start at i, then with a one-lane tag on each element that is left.
template <typename Body>
HWY_INLINE void ForEachVector(int64_t count, const Body& body) {
  const hn::ScalableTag<float> full;
  const auto lanes = static_cast<int64_t>(hn::Lanes(full));
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) body(full, i);
  for (; i < count; ++i) body(hn::CappedTag<float, 1>(), i);
}

// The sum of term(tag, i) over the same calls.
template <typename Term>
HWY_INLINE float SumVectors(int64_t count, const Term& term) {
  const hn::ScalableTag<float> full;
  const auto lanes = static_cast<int64_t>(hn::Lanes(full));
  auto even = hn::Zero(full);
  auto odd = hn::Zero(full);
  int64_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    even = hn::Add(even, hn::Add(term(full, i), term(full, i + lanes)));
    odd = hn::Add(odd, hn::Add(term(full, i + 2 * lanes), term(full, i + 3 * lanes)));
  }
  for (; i + lanes <= count; i += lanes) even = hn::Add(even, term(full, i));
  float sum = hn::GetLane(hn::SumOfLanes(full, hn::Add(even, odd)));
  for (; i < count; ++i) sum += hn::GetLane(term(hn::CappedTag<float, 1>(), i));
  return sum;
}

template <typename Tag, typename V, typename T>
HWY_INLINE void AddTo(Tag tag, V value, T* sum) {
  hn::StoreU(hn::Add(hn::LoadU(tag, sum), value), tag, sum);
}

// Calls body(tag, first lane, values...) with the vectors in double precision, which takes two calls for whole ones.
template <typename Tag, typename Body, typename... V>
HWY_INLINE void InDoublePrecision(Tag /*tag*/, const Body& body, V... values) {
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    const hn::Rebind<double, Tag> wide;
    body(wide, 0, hn::Set(wide, hn::GetLane(values))...);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::Half<Tag> half;
    const hn::Rebind<double, decltype(half)> wide;
    body(wide, 0, hn::PromoteTo(wide, hn::LowerHalf(half, values))...);
    body(wide, hn::MaxLanes(half), hn::PromoteTo(wide, hn::UpperHalf(half, values))...);
#endif
  }
}

template <typename Tag, typename V>
HWY_INLINE void AddToDoubles(Tag tag, V value, double* sums) {
  InDoublePrecision(
      tag, [=](auto wide, int64_t lane, auto part) HWY_ATTR { AddTo(wide, part, sums + lane); }, value);
}

// Highway's Max and Exp turn NaN into a number, which would hide a diverged network. These keep it.

template <typename Tag, typename V>
HWY_INLINE V AtLeast(Tag tag, V x, float floor) {
  return hn::IfThenElse(hn::Lt(x, hn::Set(tag, floor)), hn::Set(tag, floor), x);
}

// Saturates at e^88, near the largest float, and gives 0 in place of denormal numbers.
template <typename Tag, typename V>
HWY_INLINE V ExpKeepingNan(Tag tag, V x) {
  const V lowest = hn::Set(tag, -87.0F);
  const V exp = hn::Exp(tag, hn::Min(hn::Max(x, lowest), hn::Set(tag, 88.0F)));
  return hn::IfThenElse(hn::Eq(x, x), hn::IfThenZeroElse(hn::Lt(x, lowest), exp), x);
}

// e^x = power * (1 + rest), for x within +-80, which is all that the two functions below need. That takes under half
// the instructions of Highway's Exp. NaN stays in `rest`.
template <typename Tag, typename V>
HWY_INLINE void SplitExp(Tag tag, V x, V& power, V& rest) {
  const auto number = [tag](float value) HWY_ATTR { return hn::Set(tag, value); };
  const V whole = number(0x1.8p23F + 127);  // Adding it rounds, and leaves the biased exponent in the lowest bits.
  const V shifted = hn::MulAdd(x, number(1.44269504F), whole);
  const V n = hn::Sub(shifted, whole);
  const V r = hn::MulAdd(n, number(2.12194440e-4F), hn::NegMulAdd(n, number(0.693359375F), x));  // x - n ln 2
  const V square = hn::Mul(r, r);
  const V low = hn::MulAdd(r, number(1.0F / 6), number(1.0F / 2));
  const V middle = hn::MulAdd(r, number(1.0F / 120), number(1.0F / 24));
  const V high = hn::MulAdd(r, number(1.0F / 5040), number(1.0F / 720));
  rest = hn::MulAdd(square, hn::MulAdd(square, hn::MulAdd(square, high, middle), low), r);
  power = hn::BitCast(tag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted)));
}

// The shorter way, which copies the sign to the limit under a mask, gives wrong values with Clang 14 on AVX-512.
template <typename Tag, typename V>
HWY_INLINE V Within(Tag tag, V x, float limit) {
  const V high = hn::Set(tag, limit);
  const V low = hn::Set(tag, -limit);
  return hn::IfThenElse(hn::Gt(x, high), high, hn::IfThenElse(hn::Lt(x, low), low, x));
}

template <typename Tag, typename V>
HWY_INLINE V Logistic(Tag tag, V x) {
  V power;
  V rest;
  SplitExp(tag, hn::Neg(Within(tag, x, 80)), power, rest);
  const V one = hn::Set(tag, 1.0F);
  return hn::Div(one, hn::Add(hn::MulAdd(power, rest, power), one));
}

template <typename Tag, typename V>
HWY_INLINE V TanhKeepingNan(Tag tag, V x) {
  V power;
  V rest;
  SplitExp(tag, Within(tag, hn::Add(x, x), 40), power, rest);
  const V growth = hn::MulAdd(power, rest, hn::Sub(power, hn::Set(tag, 1.0F)));
  return hn::Div(growth, hn::Add(growth, hn::Set(tag, 2.0F)));
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

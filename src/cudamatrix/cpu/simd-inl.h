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
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::Add(even, term(full, i));
    odd = hn::Add(odd, term(full, i + lanes));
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

template <typename Tag, typename V>
HWY_INLINE V Logistic(Tag tag, V x) {
  const V one = hn::Set(tag, 1.0F);
  return hn::Div(one, hn::Add(one, ExpKeepingNan(tag, hn::Neg(AtLeast(tag, x, -80.0F)))));
}

template <typename Tag, typename V>
HWY_INLINE V TanhKeepingNan(Tag tag, V x) {
  const auto is_number = hn::Eq(x, x);  // The portable Tanh would cast NaN to an integer.
  return hn::IfThenElse(is_number, hn::Tanh(tag, hn::IfThenElseZero(is_number, x)), x);
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Loads and stores on a row of either element type. Included once per target, so the guard toggles.
#if defined(DOPPIO_CUDAMATRIX_CPU_TYPED_ROW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DOPPIO_CUDAMATRIX_CPU_TYPED_ROW_INL_H_
#undef DOPPIO_CUDAMATRIX_CPU_TYPED_ROW_INL_H_
#else
#define DOPPIO_CUDAMATRIX_CPU_TYPED_ROW_INL_H_
#endif

#include <type_traits>

#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

template <typename Tag>
HWY_INLINE auto LoadBf16(Tag d, const uint16_t* from) {
  const auto bits = hn::PromoteTo(hn::RebindToUnsigned<Tag>(), hn::LoadU(hn::Rebind<uint16_t, Tag>(), from));
  return hn::BitCast(d, hn::ShiftLeft<16>(bits));
}

// Rounds to the nearest, ties to even, and keeps NaN. Highway's own conversion truncates.
template <typename Tag, typename V>
HWY_INLINE void StoreBf16(Tag d, V value, uint16_t* to) {
  const hn::RebindToUnsigned<Tag> du;
  const auto bits = hn::BitCast(du, value);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1U));
  const V rounded = hn::BitCast(d, hn::Add(hn::Add(bits, hn::Set(du, 0x7FFFU)), odd));
  const V kept = hn::IfThenElse(hn::Eq(value, value), rounded, hn::BitCast(d, hn::Set(du, 0x7FC00000U)));
  const hn::Rebind<uint16_t, Tag> half;
  hn::StoreU(hn::DemoteTo(half, hn::BitCast(hn::RebindToSigned<Tag>(), hn::ShiftRight<16>(hn::BitCast(du, kept)))),
             half, to);
}

// Without `kAnyType` the row is known to be fp32, which spares the loops a test.
template <bool kAnyType, typename T>
struct TypedRow {
  using Half = std::conditional_t<std::is_const_v<T>, const uint16_t, uint16_t>;

  template <typename Tag>
  HWY_INLINE auto Load(Tag d, int64_t i) const {
    return kAnyType && bf16 ? LoadBf16(d, reinterpret_cast<Half*>(data) + i) : hn::LoadU(d, data + i);
  }

  template <typename Tag, typename V>
  HWY_INLINE void Store(Tag d, V value, int64_t i) const {
    kAnyType&& bf16 ? StoreBf16(d, value, reinterpret_cast<Half*>(data) + i) : hn::StoreU(value, d, data + i);
  }

  T* data;
  bool bf16;
};

template <bool kAnyType = true, typename T>
HWY_INLINE TypedRow<kAnyType, T> RowOf(MatrixView<T> matrix, cpu::RowIndex row) {
  return {matrix.Row(row.frame, row.sequence), matrix.is_bf16()};
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

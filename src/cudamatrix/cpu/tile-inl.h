// The register tile of the affine products. Included once per target, so the guard toggles.
#if defined(DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#undef DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#else
#define DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#endif

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

using Full = hn::ScalableTag<float>;
inline constexpr int32_t kLanes = hn::MaxLanes(Full());
inline constexpr int32_t kLineFloats = 16;

// Six rows of sums, a row of the right operand and a broadcast fill the registers: 16 of them, or 32.
inline constexpr int32_t kTileRows = 6;
inline constexpr int32_t kTileVectors = kLanes == 8 ? 2 : 4;
inline constexpr int32_t kTileCols = kTileVectors * kLanes;

template <int32_t kVectors>
struct Tile {
  HWY_INLINE Tile() {
    ForEach([&](int32_t r, int32_t v) HWY_ATTR { sums[r][v] = hn::Zero(Full()); });
  }

  template <typename Body>
  static HWY_INLINE void ForEach(const Body& body) {
#pragma GCC unroll 8
    for (int32_t r = 0; r < kTileRows; ++r) {
#pragma GCC unroll 8
      for (int32_t v = 0; v < kVectors; ++v) body(r, v);
    }
  }

  // Adds the outer product of the column left(0), ..., left(5) and an aligned row.
  template <typename Left>
  HWY_INLINE void Add(const Left& left, const float* right) {
    ForEach([&](int32_t r, int32_t v) HWY_ATTR {
      sums[r][v] = hn::MulAdd(hn::Set(Full(), left(r)), hn::Load(Full(), right + int64_t{v} * kLanes), sums[r][v]);
    });
  }

  // out(r) = base(r) + row r
  template <typename Base, typename Out>
  HWY_INLINE void Store(const Base& base, const Out& out) const {
    ForEach([&](int32_t r, int32_t v) HWY_ATTR {
      const int64_t col = int64_t{v} * kLanes;
      hn::StoreU(hn::Add(sums[r][v], hn::LoadU(Full(), base(r) + col)), Full(), out(r) + col);
    });
  }

  hn::Vec<Full> sums[kTileRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops the attributes.
};

// Into the second-level cache.
HWY_INLINE void PrefetchFar(const float* address) { __builtin_prefetch(address, 0, 2); }

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

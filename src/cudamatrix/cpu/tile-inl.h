// The register tile of the affine products. Included once per target, so the guard toggles.
#if defined(DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#undef DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#else
#define DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#endif

#include <algorithm>

#include "base/integer-math.h"
#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

using Full = hn::ScalableTag<float>;
inline constexpr int32_t kLanes = hn::MaxLanes(Full());
inline constexpr int32_t kLineFloats = 16;

// The sums, a row of the right operand and a broadcast nearly fill the registers: 16 of them, or 32.
inline constexpr int32_t kTileRows = kLanes == 8 ? 6 : 8;
inline constexpr int32_t kTileVectors = kLanes == 8 ? 2 : 3;
inline constexpr int32_t kTileCols = kTileVectors * kLanes;

// The width of the next panel, with this many columns left. A tile of one vector is slow, so the last two share evenly.
constexpr int32_t PanelWidth(int32_t cols_left) {
  const int32_t vectors = CeilDiv(cols_left, kLanes);
  return kLanes * (vectors == kTileVectors + 1 ? CeilDiv(vectors, 2) : std::min(kTileVectors, vectors));
}

// Brings what the next tiles will need into the second-level cache, a few lines at a time. Asking for many at once
// would stall the multiplications.
struct Fetcher {
  struct Stretch {
    const float* begin;
    const float* end;
  };

  HWY_INLINE void Step() {
    if (now.begin >= now.end) {
      if (next == last) return;
      now = *next++;
    }
#pragma GCC unroll 4
    for (int32_t line = 0; line < 4; ++line, now.begin += kLineFloats) __builtin_prefetch(now.begin, 0, 2);
  }

  const Stretch* next = nullptr;
  const Stretch* last = nullptr;
  Stretch now = {};
};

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

  // Adds left * right, where left(r, k) is an element of the one, and the aligned rows of the other follow each other.
  template <typename Left>
  HWY_INLINE void Add(const Left& left, const float* right, int64_t depth, Fetcher& fetcher) {
    constexpr int64_t kUnrolled = 8;
    const auto add_one = [&](int64_t k) HWY_ATTR __attribute__((always_inline)) {
      ForEach([&](int32_t r, int32_t v) HWY_ATTR {
        sums[r][v] = hn::MulAdd(hn::Set(Full(), left(r, k)), hn::Load(Full(), right + int64_t{v} * kLanes), sums[r][v]);
      });
      right += int64_t{kVectors} * kLanes;
    };
    int64_t k = 0;
    for (; k + kUnrolled <= depth; k += kUnrolled) {
      fetcher.Step();
#pragma GCC unroll 8
      for (int64_t i = 0; i < kUnrolled; ++i) add_one(k + i);
    }
    for (; k < depth; ++k) add_one(k);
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

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

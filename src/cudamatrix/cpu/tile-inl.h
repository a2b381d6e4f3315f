// The register tile of the affine products. Included once per target, so the guard toggles.
#if defined(DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#undef DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#else
#define DOPPIO_CUDAMATRIX_CPU_TILE_INL_H_
#endif

#include <algorithm>
#include <vector>

#include "base/integer-math.h"
#include "cudamatrix/cpu/simd-inl.h"
#include "cudamatrix/products.h"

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

// ForEachVector, with no loop for a whole panel.
template <typename Body>
HWY_INLINE void ForEachPanelVector(int32_t cols, const Body& body) {
  if (cols != kTileCols) return ForEachVector(cols, body);
#pragma GCC unroll 4
  for (int32_t col = 0; col < kTileCols; col += kLanes) body(Full(), col);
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

template <typename Rows>
void Want(const Rows& rows, int32_t col, int32_t cols, std::vector<Fetcher::Stretch>& wanted) {
  for (const float* row : rows) wanted.push_back({row + col, row + col + cols});
}

// to[c][r] = from[r][c], or += if `kAdd`.
template <bool kAdd>
void TransposeBlock(const float* from, int64_t from_stride, int64_t rows, int64_t cols, float* to, int64_t to_stride) {
  int64_t whole_rows = 0;
  int64_t whole_cols = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<float> d;
  whole_rows = rows / 4 * 4;
  whole_cols = cols / 4 * 4;
  for (int64_t c = 0; c < whole_cols; c += 4) {
    for (int64_t r = 0; r < whole_rows; r += 4) {
      const auto in = [&](int64_t i) HWY_ATTR { return hn::LoadU(d, from + (r + i) * from_stride + c); };
      const auto out = [&](int64_t i, auto v) HWY_ATTR {
        float* at = to + (c + i) * to_stride + r;
        kAdd ? AddTo(d, v, at) : hn::StoreU(v, d, at);
      };
      const auto low_even = hn::InterleaveLower(d, in(0), in(2));
      const auto low_odd = hn::InterleaveLower(d, in(1), in(3));
      const auto high_even = hn::InterleaveUpper(d, in(0), in(2));
      const auto high_odd = hn::InterleaveUpper(d, in(1), in(3));
      out(0, hn::InterleaveLower(d, low_even, low_odd));
      out(1, hn::InterleaveUpper(d, low_even, low_odd));
      out(2, hn::InterleaveLower(d, high_even, high_odd));
      out(3, hn::InterleaveUpper(d, high_even, high_odd));
    }
  }
#endif
  for (int64_t r = whole_cols == cols ? whole_rows : 0; r < rows; ++r) {
    for (int64_t c = r < whole_rows ? whole_cols : 0; c < cols; ++c) {
      to[c * to_stride + r] = from[r * from_stride + c] + (kAdd ? to[c * to_stride + r] : -0.0F);
    }
  }
}

// Writes the rows of op(weights), padded with zeros to the width.
inline void PackWeightPanel(ConstCuSubMatrix weights, Transpose op, int64_t width, float* HWY_RESTRICT panel) {
  const int64_t depth = op == Transpose::kYes ? weights.cols() : weights.sequences();
  if (weights.shape().size() < width * depth) std::fill_n(panel, width * depth, 0.0F);
  if (op == Transpose::kYes) {
    return TransposeBlock<false>(weights.data(), weights.row_stride(), weights.sequences(), depth, panel, width);
  }
  for (int32_t k = 0; k < depth; ++k, panel += width) {
    ForEachPanelVector(weights.cols(), [=, row = weights.Row(0, k)](auto d, int64_t i)
                                           HWY_ATTR { hn::StoreU(hn::LoadU(d, row + i), d, panel + i); });
  }
}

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

  // Sets or adds to rows that follow each other.
  HWY_INLINE void StoreDense(bool add, float* out) const {
    const auto row = [&](int32_t r) { return out + int64_t{r} * kVectors * kLanes; };
    if (add) return Store(row, row);
    ForEach([&](int32_t r, int32_t v) HWY_ATTR { hn::StoreU(sums[r][v], Full(), row(r) + int64_t{v} * kLanes); });
  }

  hn::Vec<Full> sums[kTileRows][kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops the attributes.
};

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

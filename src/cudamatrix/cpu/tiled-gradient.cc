// A gradient sums outer products of a narrow and a wide row. For each chunk of rows the narrow operand is packed whole,
// and the wide one passes through the first-level cache one panel at a time, while the next is being fetched.

#include <algorithm>
#include <array>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/cpu/tiled-products.h"
#include "cudamatrix/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/tiled-gradient.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {
namespace {

constexpr int64_t kChunkRows = kTileCols <= 16 ? 256 : 96;
constexpr int64_t kTileFloats = int64_t{kTileRows} * kTileCols;

// The columns of each piece, padded to whole tiles.
int64_t Padded(Spliced pieces, int32_t multiple) {
  int64_t cols = 0;
  for (const ConstCuSubMatrix& piece : pieces) cols += RoundUp(piece.cols(), multiple);
  return cols;
}

// As [group of six columns][row][column].
void PackNarrow(Spliced pieces, cpu::RowRange rows, float* packed) {
  const int64_t group_size = rows.size() * kTileRows;
  for (const ConstCuSubMatrix& piece : pieces) {
    const int32_t whole = piece.cols() / kTileRows;
    const int32_t rest = piece.cols() % kTileRows;
    float* next = packed;
    for (const auto [f, n] : rows) {
      const float* row = piece.Row(f, n);
      for (int64_t g = 0; g < whole; ++g)
        __builtin_memcpy(next + g * group_size, row + g * kTileRows, sizeof(float) * kTileRows);
      for (int32_t c = 0; c < kTileRows && rest > 0; ++c)
        next[whole * group_size + c] = c < rest ? row[whole * kTileRows + c] : 0;
      next += kTileRows;
    }
    packed += CeilDiv(piece.cols(), kTileRows) * group_size;
  }
}

void PackPanel(std::span<const float* const> rows, int32_t col, int32_t cols, float* panel) {
  for (const float* row : rows) {
    if (cols >= kTileCols) {
      __builtin_memcpy(panel, row + col, sizeof(float) * kTileCols);
    } else {
      std::fill(std::copy_n(row + col, cols, panel), panel + kTileCols, 0.0F);
    }
    panel += kTileCols;
  }
}

HWY_NOINLINE void AddTile(const float* left, const float* right, int64_t depth, float* sums) {
  for (int64_t i = 0; i < kTileFloats; i += kLineFloats) __builtin_prefetch(sums + i);
  Tile<kTileVectors> tile;
#pragma GCC unroll 4
  for (int64_t k = 0; k < depth; ++k, left += kTileRows, right += kTileCols) {
    tile.Add([&](int32_t r) { return left[r]; }, right);
  }
  const auto row = [&](int32_t r) { return sums + int64_t{r} * kTileCols; };
  tile.Store(row, row);
}

// The sums are laid out as [panel][narrow column][column of the panel].
void AddChunk(Spliced narrow, Spliced wide, cpu::RowRange rows, float* sums) {
  thread_local CuVector storage;
  const int64_t groups = Padded(narrow, kTileRows) / kTileRows;
  float* const panel = storage.Reserve(kChunkRows * (kTileCols + groups * kTileRows)).data();
  float* const packed = panel + kChunkRows * kTileCols;
  PackNarrow(narrow, rows, packed);

  std::array<const float*, kChunkRows> starts;
  const int64_t share = CeilDiv(rows.size(), groups);
  for (const ConstCuSubMatrix& piece : wide) {
    size_t count = 0;
    for (const auto [f, n] : rows) starts[count++] = piece.Row(f, n);
    for (int32_t col = 0; col < piece.cols(); col += kTileCols) {
      PackPanel({starts.data(), count}, col, piece.cols() - col, panel);
      const int32_t ahead_end = std::min(col + 2 * kTileCols, piece.cols());
      for (int64_t g = 0; g < groups; ++g, sums += kTileFloats) {
        for (int64_t r = g * share; r < std::min((g + 1) * share, rows.size()); ++r) {
          for (int32_t c = col + kTileCols; c < ahead_end; c += kLineFloats) PrefetchFar(starts[r] + c);
        }
        AddTile(packed + g * rows.size() * kTileRows, panel, rows.size(), sums);
      }
    }
  }
}

// Adds one panel of sums to target[narrow column * narrow_stride + column of the panel * wide_stride].
void Unpack(Spliced narrow, const float* sums, int32_t cols, int64_t narrow_stride, int64_t wide_stride,
            float* target) {
  for (const ConstCuSubMatrix& piece : narrow) {
    for (int64_t r = 0; r < piece.cols(); ++r, target += narrow_stride) {
      const float* row = sums + r * kTileCols;
      if (wide_stride == 1) {
        ForEachVector(cols, [=](auto d, int64_t c) HWY_ATTR { AddTo(d, hn::LoadU(d, row + c), target + c); });
      } else {
        for (int32_t c = 0; c < cols; ++c) target[c * wide_stride] += row[c];
      }
    }
    sums += int64_t{RoundUp(piece.cols(), kTileRows)} * kTileCols;
  }
}

}  // namespace

void TiledGradientHere(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient) {
  const bool transposed = gradient.rows() > 2 * int64_t{gradient.cols()};
  const Spliced narrow = transposed ? in : Spliced(&out_deriv, 1);
  const Spliced wide = transposed ? Spliced(&out_deriv, 1) : in;
  const int64_t panel_size = Padded(narrow, kTileRows) * kTileCols;
  const int64_t size = Padded(narrow, kTileRows) * Padded(wide, kTileCols);

  // Each thread sums its own rows.
  const int64_t grain = std::max<int64_t>(cpu::GrainFor(size / 16), 32);
  const int threads = NumPieces(out_deriv.rows(), grain);
  thread_local CuVector storage;
  float* const all_sums = storage.Reserve(threads * size).data();
  ParallelFor(out_deriv.rows(), grain, [&](int thread, int64_t begin, int64_t end) HWY_ATTR {
    std::fill_n(all_sums + thread * size, size, 0.0F);
    const int64_t step = CeilDiv(end - begin, CeilDiv(end - begin, kChunkRows));
    for (int64_t first = begin; first < end; first += step) {
      AddChunk(narrow, wide, {out_deriv.shape(), first, std::min(first + step, end)}, all_sums + thread * size);
    }
  });

  const int64_t narrow_stride = transposed ? 1 : gradient.row_stride();
  const int64_t wide_stride = transposed ? gradient.row_stride() : 1;
  float* sums = all_sums;
  float* target = gradient.data();
  for (const ConstCuSubMatrix& piece : wide) {
    const int64_t panels = CeilDiv(piece.cols(), kTileCols);
    ParallelFor(panels, cpu::GrainFor(panel_size), [&](int, int64_t begin, int64_t end) HWY_ATTR {
      for (int64_t p = begin; p < end; ++p) {
        float* total = sums + p * panel_size;
        for (int thread = 1; thread < threads; ++thread) {
          ForEachVector(panel_size, [=](auto d, int64_t i)
                                        HWY_ATTR { AddTo(d, hn::LoadU(d, total + thread * size + i), total + i); });
        }
        const auto col = static_cast<int32_t>(p) * kTileCols;
        Unpack(narrow, total, std::min(kTileCols, piece.cols() - col), narrow_stride, wide_stride,
               target + col * wide_stride);
      }
    });
    sums += panels * panel_size;
    target += piece.cols() * wide_stride;
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio {

HWY_EXPORT(TiledGradientHere);

void cpu::TiledGradient(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient) {
  HWY_DYNAMIC_DISPATCH(TiledGradientHere)(out_deriv, in, gradient);
}

}  // namespace doppio
#endif

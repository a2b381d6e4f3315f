// A gradient sums outer products of a narrow and a wide row. For each chunk of rows the narrow operand is packed whole,
// and the wide one passes through the first-level cache one panel at a time, while the next is being fetched.

#include <algorithm>
#include <array>
#include <vector>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/shares.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/tiled-gradient.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {
namespace {

constexpr int64_t kChunkRows = kTileCols <= 16 ? 256 : 128;
constexpr int32_t kSpan = 4 * kTileCols;

// The columns of each piece, padded to whole tiles.
int64_t Padded(Spliced pieces, int32_t multiple) {
  int64_t cols = 0;
  for (const ConstCuSubMatrix& piece : pieces) cols += RoundUp(piece.cols(), multiple);
  return cols;
}

// As [group of columns][row][column].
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

void PackPanel(std::span<const float* const> rows, int32_t col, int32_t cols, int32_t width, float* panel) {
  for (const float* row : rows) {
    if (cols >= width) {
      for (int32_t c = 0; c < width; c += kLanes) hn::Store(hn::LoadU(Full(), row + col + c), Full(), panel + c);
    } else {
      std::fill(std::copy_n(row + col, cols, panel), panel + width, 0.0F);
    }
    panel += width;
  }
}

template <int32_t kVectors>
HWY_NOINLINE void AddTile(const float* left, const float* right, int64_t depth, int32_t width, Fetcher& ahead,
                          float* sums) {
  constexpr int64_t kWidth = int64_t{kVectors} * kLanes;
  if constexpr (kVectors > 1) {
    if (width < kWidth) return AddTile<kVectors - 1>(left, right, depth, width, ahead, sums);
  }
  for (int64_t i = 0; i < kTileRows * kWidth; i += kLineFloats) __builtin_prefetch(sums + i);
  Tile<kVectors> tile;
  Fetcher fetcher = ahead;
  tile.Add([=](int32_t r, int64_t k) { return left[k * kTileRows + r]; }, right, depth, fetcher);
  ahead = fetcher;
  const auto row = [&](int32_t r) { return sums + r * kWidth; };
  tile.Store(row, row);
}

// Calls visit(piece, col, width) for each panel.
template <typename Visit>
void ForEachPanel(Spliced wide, const Visit& visit) {
  for (const ConstCuSubMatrix& piece : wide) {
    for (int32_t col = 0; col < piece.cols(); col += PanelWidth(piece.cols() - col)) {
      visit(piece, col, PanelWidth(piece.cols() - col));
    }
  }
}

// The sums are laid out as [panel][narrow column][column of the panel]. `later` is the next chunk.
void AddChunk(Spliced narrow, Spliced wide, cpu::RowRange rows, cpu::RowRange later, float* sums) {
  thread_local CuVector storage;
  thread_local std::vector<Fetcher::Stretch> wanted;
  const int64_t groups = Padded(narrow, kTileRows) / kTileRows;
  float* const panel = storage.Reserve(kChunkRows * (kTileCols + groups * kTileRows)).data();
  float* const packed = panel + kChunkRows * kTileCols;
  PackNarrow(narrow, rows, packed);

  std::array<const float*, kChunkRows> starts;
  const auto want = [&](const ConstCuSubMatrix& piece, cpu::RowRange range, int32_t col, int32_t end) {
    for (const auto [f, n] : range)
      wanted.push_back({piece.Row(f, n) + col, piece.Row(f, n) + std::min(end, piece.cols())});
  };
  Fetcher ahead;
  ForEachPanel(wide, [&](const ConstCuSubMatrix& piece, int32_t col, int32_t width) HWY_ATTR {
    if (col == 0) {
      size_t count = 0;
      for (const auto [f, n] : rows) starts[count++] = piece.Row(f, n);
    }
    PackPanel({starts.data(), static_cast<size_t>(rows.size())}, col, piece.cols() - col, width, panel);

    // A span of columns is fetched while the one before is multiplied. The last makes way for the next chunk.
    if (col % kSpan == 0) {
      wanted.clear();
      if (col + kSpan < piece.cols()) {
        want(piece, rows, col + kSpan, col + 2 * kSpan);
      } else if (&piece != &wide.back()) {
        want(*(&piece + 1), rows, 0, kSpan);
      } else {
        want(wide.front(), later, 0, kSpan);
        for (const ConstCuSubMatrix& each : narrow) want(each, later, 0, each.cols());
      }
      ahead = {wanted.data(), wanted.data() + wanted.size()};
    }
    for (int64_t g = 0; g < groups; ++g, sums += int64_t{kTileRows} * width) {
      AddTile<kTileVectors>(packed + g * rows.size() * kTileRows, panel, rows.size(), width, ahead, sums);
    }
  });
}

// Adds one panel of sums to target[narrow column * narrow_stride + column of the panel * wide_stride].
void Unpack(Spliced narrow, const float* sums, int64_t width, int32_t cols, int64_t narrow_stride, int64_t wide_stride,
            float* target) {
  for (const ConstCuSubMatrix& piece : narrow) {
    if (wide_stride == 1) {
      for (int64_t r = 0; r < piece.cols(); ++r) {
        ForEachVector(cols, [=](auto d, int64_t c) HWY_ATTR {
          AddTo(d, hn::LoadU(d, sums + r * width + c), target + r * narrow_stride + c);
        });
      }
    } else {
      for (int64_t c = 0; c < cols; ++c) {
#pragma GCC unroll 4
        for (int64_t r = 0; r < piece.cols(); ++r) target[c * wide_stride + r] += sums[r * width + c];
      }
    }
    target += piece.cols() * narrow_stride;
    sums += RoundUp(piece.cols(), kTileRows) * width;
  }
}

}  // namespace

void TiledGradientHere(const cpu::GradientJob& job, cpu::RowsDone done) {
  const CuSubMatrix gradient = job.gradient;
  const Shape shape = job.out_deriv.shape();
  const bool transposed = gradient.rows() > 2 * int64_t{gradient.cols()};
  const Spliced narrow = transposed ? job.in : Spliced(&job.out_deriv, 1);
  const Spliced wide = transposed ? Spliced(&job.out_deriv, 1) : job.in;
  const int64_t height = Padded(narrow, kTileRows);
  const int64_t size = RoundUp<int64_t>(height * Padded(wide, kLanes), kLineFloats);

  // Each share has sums of its own, which take as long to clear and add up as about 32 rows.
  const int64_t grain = std::max<int64_t>(cpu::ProductGrain(size), 32);
  const cpu::Shares shares(shape.rows(), grain, std::max<int64_t>(grain, 384));
  thread_local CuVector storage;
  float* const all_sums = storage.Reserve(shares.size() * size).data();
  shares.ForEach([&](int share, int64_t begin, int64_t end) HWY_ATTR {
    std::fill_n(all_sums + share * size, size, 0.0F);
    const int64_t step = RoundUp<int64_t>(CeilDiv(end - begin, CeilDiv(end - begin, kChunkRows)), 8);
    for (int64_t first = begin; first < end; first += step) {
      const int64_t middle = std::min(first + step, end);
      AddChunk(narrow, wide, {shape, first, middle}, {shape, middle, std::min(middle + step, end)},
               all_sums + share * size);
      done(share, {shape, first, middle});
    }
  });

  const int64_t narrow_stride = transposed ? 1 : gradient.row_stride();
  const int64_t wide_stride = transposed ? gradient.row_stride() : 1;
  ParallelFor(size, cpu::GrainFor(1), [&](int, int64_t begin, int64_t end) HWY_ATTR {
    int64_t offset = 0;
    float* target = gradient.data();
    ForEachPanel(wide, [&](const ConstCuSubMatrix& piece, int32_t col, int32_t width) HWY_ATTR {
      const int32_t cols = std::min(width, piece.cols() - col);
      if (begin <= offset && offset < end) {
        float* total = all_sums + offset;
        for (int share = 1; share < shares.size(); ++share) {
          ForEachVector(height * width, [=](auto d, int64_t i)
                                            HWY_ATTR { AddTo(d, hn::LoadU(d, total + share * size + i), total + i); });
        }
        Unpack(narrow, total, width, cols, narrow_stride, wide_stride, target);
      }
      offset += height * width;
      target += cols * wide_stride;
    });
  });
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(TiledGradientHere);

void TiledGradient(const GradientJob& job, RowsDone done) { HWY_DYNAMIC_DISPATCH(TiledGradientHere)(job, done); }

}  // namespace doppio::cpu
#endif

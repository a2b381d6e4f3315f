// A gradient sums outer products of a narrow and a wide row. For each chunk of rows the narrow operand is packed whole,
// and the wide one passes through the first-level cache one panel at a time, while the next is being fetched. With taps
// (taps.h), a group stands for a row, packing transforms it, and each point has sums of its own.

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
#include "cudamatrix/cpu/toom-cook-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {
namespace {

constexpr int32_t kSpan = 4 * kTileCols;

struct Side {
  Spliced pieces;
  int32_t length;  // The rows that a group has in a piece: one, a derivative's outputs, or an input's five.

  // The columns of each piece, padded to whole tiles.
  int64_t Padded(int32_t multiple) const {
    int64_t cols = 0;
    for (const ConstCuSubMatrix& piece : pieces) cols += RoundUp(piece.cols(), multiple);
    return cols;
  }
};

struct Job {
  Side narrow;
  Side wide;
  cpu::Taps taps;
  int32_t points;
  int64_t height;  // Of the sums, which are laid out as [panel][point][narrow column][column of the panel].
  const float* zeros;

  std::span<const float* const> List(const Side& side, ConstCuSubMatrix piece, int64_t begin, int64_t end,
                                     std::vector<const float*>& rows) const {
    rows.resize((end - begin) * side.length);
    cpu::ListRows(piece, taps, 0, side.length, begin, end, zeros, rows.data());
    return rows;
  }
};

// Writes some columns of each group, `width` apart, and each point's `stride` apart.
template <int32_t kLength>
HWY_NOINLINE HWY_FLATTEN void PackGroups(std::span<const float* const> rows, int32_t col, int32_t cols, int64_t width,
                                         int64_t stride, float* HWY_RESTRICT packed) {
  for (const float* const* group = rows.data(); group < rows.data() + rows.size(); group += kLength, packed += width) {
    std::array<const float*, kLength> own;
    std::copy_n(group, kLength, own.begin());
    ForEachPanelVector(cols, [=](auto d, int64_t c) HWY_ATTR {
      const auto in = [&](int32_t i) HWY_ATTR { return hn::LoadU(d, own[i] + col + c); };
      const auto out = [&](int32_t p, auto v) HWY_ATTR { hn::StoreU(v, d, packed + p * stride + c); };
      if constexpr (kLength == 1) out(0, in(0));
      if constexpr (kLength == cpu::kPoints) TransformInputs(d, in, out);
      if constexpr (kLength > 1 && kLength < cpu::kPoints) Evaluate<kLength>(d, in, out);
    });
  }
}

// The columns past `cols` are zeros.
void Pack(int32_t length, std::span<const float* const> rows, int32_t col, int32_t cols, int64_t width, float* packed) {
  const int64_t stride = std::ssize(rows) / length * width;
  if (cols < width) std::fill_n(packed, stride * (length == 1 ? 1 : cpu::kPoints), 0.0F);
  const auto pack = length == 1   ? PackGroups<1>
                    : length == 3 ? PackGroups<3>
                    : length == 4 ? PackGroups<4>
                                  : PackGroups<5>;
  pack(rows, col, cols, width, stride, packed);
}

// As [point][strip of columns][group][column].
void PackNarrow(const Job& job, int64_t begin, int64_t end, float* packed) {
  constexpr int64_t kGroups = 8;
  constexpr int32_t kCols = 96;
  thread_local std::vector<const float*> list;
  const int64_t count = end - begin;
  const int32_t length = job.narrow.length;
  std::array<float, cpu::kPoints * kGroups * kCols> block;
  for (const ConstCuSubMatrix& piece : job.narrow.pieces) {
    const std::span<const float* const> rows = job.List(job.narrow, piece, begin, end, list);
    for (int64_t first = 0; first < count; first += kGroups) {
      const int64_t groups = std::min(kGroups, count - first);
      for (int32_t col = 0; col < piece.cols(); col += kCols) {
        const int32_t cols = std::min(kCols, piece.cols() - col);
        const int32_t width = RoundUp(cols, kTileRows);
        Pack(length, rows.subspan(first * length, groups * length), col, cols, width, block.data());
        for (int32_t p = 0; p < job.points; ++p) {
          for (int32_t c = 0; c < width; c += kTileRows) {
            const float* from = &block[p * groups * width + c];
            float* to = packed + (p * job.height + col + c) * count + first * kTileRows;
            for (int64_t g = 0; g < groups; ++g)
              __builtin_memcpy(to + g * kTileRows, from + g * width, sizeof(float) * kTileRows);
          }
        }
      }
    }
    packed += RoundUp(piece.cols(), kTileRows) * count;
  }
}

template <int32_t kVectors>
HWY_NOINLINE void AddPanel(const Job& job, const float* left, const float* right, int64_t depth, int32_t width,
                           bool add, Fetcher& ahead, float* sums) {
  constexpr int64_t kWidth = int64_t{kVectors} * kLanes;
  if constexpr (kVectors > 1) {
    if (width < kWidth) return AddPanel<kVectors - 1>(job, left, right, depth, width, add, ahead, sums);
  }
  Fetcher fetcher = ahead;
  for (int32_t p = 0; p < job.points; ++p, right += depth * kWidth) {
    for (int64_t c = 0; c < job.height; c += kTileRows, left += depth * kTileRows, sums += kTileRows * kWidth) {
      for (int64_t i = 0; i < kTileRows * kWidth; i += kLineFloats) __builtin_prefetch(sums + i);
      Tile<kVectors> tile;
      tile.Add([=](int32_t r, int64_t k) { return left[k * kTileRows + r]; }, right, depth, fetcher);
      tile.StoreDense(add, sums);
    }
  }
  ahead = fetcher;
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

// The groups [begin, end). The next chunk ends at `later`.
void AddChunk(const Job& job, int64_t begin, int64_t end, int64_t later, bool add, float* sums) {
  thread_local CuVector storage;
  thread_local std::vector<Fetcher::Stretch> wanted;
  thread_local std::vector<const float*> rows;
  thread_local std::vector<const float*> others;
  const int64_t count = end - begin;
  float* const panel = storage.Reserve(job.points * count * (kTileCols + job.height)).data();
  float* const packed = panel + job.points * count * kTileCols;
  PackNarrow(job, begin, end, packed);

  const auto want_start = [&](const Side& side, ConstCuSubMatrix piece, int64_t from, int64_t to, int32_t cols) {
    Want(job.List(side, piece, from, to, others), 0, std::min(cols, piece.cols()), wanted);
  };
  const Spliced wide = job.wide.pieces;
  Fetcher ahead;
  ForEachPanel(wide, [&](const ConstCuSubMatrix& piece, int32_t col, int32_t width) HWY_ATTR {
    if (col == 0) job.List(job.wide, piece, begin, end, rows);
    Pack(job.wide.length, rows, col, std::min(width, piece.cols() - col), width, panel);

    // A span of columns is fetched while the one before is multiplied. The last makes way for the next chunk.
    if (col % kSpan == 0) {
      wanted.clear();
      if (col + kSpan < piece.cols()) {
        Want(rows, col + kSpan, std::min(kSpan, piece.cols() - col - kSpan), wanted);
      } else if (&piece != &wide.back()) {
        want_start(job.wide, *(&piece + 1), begin, end, kSpan);
      } else {
        want_start(job.wide, wide.front(), end, later, kSpan);
        for (const ConstCuSubMatrix& each : job.narrow.pieces) want_start(job.narrow, each, end, later, each.cols());
      }
      ahead = {wanted.data(), wanted.data() + wanted.size()};
    }
    AddPanel<kTileVectors>(job, packed, panel, count, width, add, ahead, sums);
    sums += job.points * job.height * width;
  });
}

// Turns the five sums of `size` values into those of the taps, in place.
template <int32_t kTaps>
void CollectTaps(int64_t size, float* sums) {
  const Full d;
  for (int64_t i = 0; i < size; i += kLanes) {
    Collect<kTaps>(
        d, [&](int32_t p) HWY_ATTR { return hn::Mul(hn::LoadU(d, sums + p * size + i), hn::Set(d, kPointWeights[p])); },
        [&](int32_t tap, auto v) HWY_ATTR { hn::StoreU(v, d, sums + tap * size + i); });
  }
}

// Adds one panel of sums to the target, which has a row for each narrow column, or if transposed for each wide one.
void Unpack(Spliced narrow, const float* sums, int64_t width, bool transposed, CuSubMatrix target) {
  int32_t first = 0;
  for (const ConstCuSubMatrix& piece : narrow) {
    if (transposed) {
      TransposeBlock<true>(sums, width, piece.cols(), target.sequences(), target.data() + first, target.row_stride());
    } else {
      for (int32_t r = 0; r < piece.cols(); ++r) {
        ForEachVector(target.cols(), [=, row = target.Row(0, first + r)](auto d, int64_t c)
                                         HWY_ATTR { AddTo(d, hn::LoadU(d, sums + r * width + c), row + c); });
      }
    }
    first += piece.cols();
    sums += RoundUp(piece.cols(), kTileRows) * width;
  }
}

// Adds up the shares' sums of `size` values, and adds the total to the gradient.
void Finish(const Job& job, float* sums, int shares, int64_t size, bool transposed, CuSubMatrix gradient) {
  const int32_t tap_cols = gradient.cols() / job.taps.count;
  ParallelFor(size, cpu::GrainFor(1), [&](int, int64_t begin, int64_t end) HWY_ATTR {
    int64_t offset = 0;
    int32_t first = 0;
    ForEachPanel(job.wide.pieces, [&](const ConstCuSubMatrix& piece, int32_t col, int32_t width) HWY_ATTR {
      const int32_t cols = std::min(width, piece.cols() - col);
      const int64_t each = job.height * width;
      if (begin <= offset && offset < end) {
        float* total = sums + offset;
        for (int share = 1; share < shares; ++share) {
          ForEachVector(job.points * each, [=](auto d, int64_t i) HWY_ATTR {
            AddTo(d, hn::LoadU(d, total + share * size + i), total + i);
          });
        }
        if (job.points > 1) (job.taps.count == 2 ? CollectTaps<2> : CollectTaps<3>)(each, total);
        for (int32_t tap = 0; tap < job.taps.count; ++tap) {
          const CuSubMatrix own = gradient.Cols(tap * tap_cols, tap_cols);
          Unpack(job.narrow.pieces, total + tap * each, width, transposed,
                 transposed ? own.Sequences(first, cols) : own.Cols(first, cols));
        }
      }
      offset += job.points * each;
      first += cols;
    });
  });
}

}  // namespace

void TiledGradientHere(const cpu::GradientJob& asked, cpu::Taps taps, cpu::RowsDone done) {
  const CuSubMatrix gradient = asked.gradient;
  const int32_t points = taps.count == 1 ? 1 : cpu::kPoints;
  const ConstCuSubMatrix all_frames = cpu::AllFrames(asked.in[0], taps);
  const Side in{taps.count == 1 ? asked.in : Spliced(&all_frames, 1), points};
  const Side deriv{{&asked.out_deriv, 1}, taps.outputs()};
  const bool transposed = gradient.rows() * taps.count > 2 * int64_t{gradient.cols()};
  thread_local CuVector zeros;
  const Job job{transposed ? in : deriv,
                transposed ? deriv : in,
                taps,
                points,
                (transposed ? in : deriv).Padded(kTileRows),
                zeros.Reserve(std::max(gradient.sequences(), gradient.cols())).data()};
  const int64_t size = RoundUp<int64_t>(points * job.height * job.wide.Padded(kLanes), kLineFloats);

  // A panel stays in the first cache, and the packed chunk in the second.
  const int64_t most = points > 1 ? (job.height > 128 ? 96 : 128) : (kTileCols <= 16 ? 256 : 128);

  // Each share has sums of its own, which take as long to write and add up as about 32 rows.
  const int64_t grain = std::max<int64_t>(cpu::ProductGrain(size), 32);
  const cpu::Shares shares(taps.GroupsIn(asked.out_deriv.rows()), grain, std::max<int64_t>(grain, 384));
  thread_local CuVector storage;
  float* const sums = storage.Reserve(shares.size() * size).data();
  shares.ForEach([&](int share, int64_t begin, int64_t end) HWY_ATTR {
    const int64_t step = RoundUp<int64_t>(CeilDiv(end - begin, CeilDiv(end - begin, most)), 8);
    for (int64_t first = begin; first < end; first += step) {
      const int64_t middle = std::min(first + step, end);
      AddChunk(job, first, middle, std::min(middle + step, end), first > begin, sums + share * size);
      taps.ForEachRange(asked.out_deriv.shape(), first, middle, [&](cpu::RowRange rows) { done(share, rows); });
    }
  });
  Finish(job, sums, shares.size(), size, transposed, gradient);
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(TiledGradientHere);

void TiledGradient(const GradientJob& job, Taps taps, RowsDone done) {
  HWY_DYNAMIC_DISPATCH(TiledGradientHere)(job, taps, done);
}

}  // namespace doppio::cpu
#endif

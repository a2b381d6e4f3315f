// The weights are packed into panels one tile wide. A block of panels stays in the second-level cache while a strip of
// input rows, in the first level, runs past it.

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/caches.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/shares.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/tiled-product.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {
namespace {

constexpr int32_t kMostDepth = 384;
constexpr int32_t kMostSegments = 4;
constexpr int64_t kFewestRows = int64_t{8} * kTileRows;

// The weights that stay in the second-level cache beside the rows which pass through.
int64_t BlockFloats() { return cpu::SecondCacheFloats() / 2 - cpu::SecondCacheFloats() / 8; }

// Consecutive columns of the spliced input, which are summed in one go.
struct Slab {
  int32_t first = 0;
  int32_t depth = 0;
  int32_t count = 0;
  std::array<ConstCuSubMatrix, kMostSegments> segments;
};

void CutIntoSlabs(Spliced in, std::vector<Slab>& slabs) {
  slabs.assign(1, {});
  for (const ConstCuSubMatrix& piece : in) {
    const int32_t width = CeilDiv(piece.cols(), CeilDiv(piece.cols(), kMostDepth));
    for (int32_t col = 0; col < piece.cols(); col += width) {
      const ConstCuSubMatrix segment = piece.Cols(col, std::min(width, piece.cols() - col));
      if (slabs.back().count == kMostSegments || slabs.back().depth + segment.cols() > kMostDepth) {
        slabs.push_back({slabs.back().first + slabs.back().depth});
      }
      slabs.back().segments[slabs.back().count++] = segment;
      slabs.back().depth += segment.cols();
    }
  }
}

// Panels follow each other, and each has all the rows of op(weights).
void PackWeights(const cpu::ProductJob& job, float* packed) {
  const int32_t cols = job.out.cols();
  ParallelFor(cols, cpu::GrainFor(job.depth()), [&](int, int64_t begin, int64_t end) HWY_ATTR {
    for (int32_t col = 0; col < end; col += PanelWidth(cols - col)) {
      if (col < begin) continue;
      const int32_t width = PanelWidth(cols - col);
      const int32_t count = std::min(width, cols - col);
      PackWeightPanel(job.op == Transpose::kYes ? job.weights.Sequences(col, count) : job.weights.Cols(col, count),
                      job.op, width, packed + int64_t{col} * job.depth());
    }
  });
}

struct Job : cpu::ProductJob {
  std::span<const Slab> slabs;
  const float* base;  // What the first slab adds to: the bias, zeros, or null for the output itself.
  const float* packed;
};

// The rows of one tile, with a slab and the columns of a block. Past the last row, that is repeated.
struct Strip {
  const Slab* slab = nullptr;
  int32_t first_col = 0;
  int32_t end_col = 0;
  int32_t count = 0;
  std::array<std::array<const float*, kTileRows>, kMostSegments> in;
  std::array<float*, kTileRows> out;

  void TakeRows(const Job& job, cpu::RowRange::Iterator& next) {
    count = static_cast<int32_t>(std::min<int64_t>(kTileRows, next.left));
    cpu::RowIndex row;
    for (int32_t r = 0; r < kTileRows; ++r) {
      if (r < count) {
        row = *next;
        ++next;
      }
      for (int32_t s = 0; s < slab->count; ++s) in[s][r] = slab->segments[s].Row(row.frame, row.sequence);
      out[r] = job.out.Row(row.frame, row.sequence);
    }
  }
};

template <int32_t kVectors>
HWY_NOINLINE void MultiplyTile(const Job& job, const Strip& strip, int32_t col, Fetcher& ahead) {
  constexpr int32_t kWidth = kVectors * kLanes;
  if constexpr (kVectors > 1) {
    if (PanelWidth(job.out.cols() - col) < kWidth) return MultiplyTile<kVectors - 1>(job, strip, col, ahead);
  }
  const Slab& slab = *strip.slab;
  Tile<kVectors> tile;
  Fetcher fetcher = ahead;
  const float* right = job.packed + int64_t{col} * job.depth() + int64_t{slab.first} * kWidth;
  for (int32_t s = 0; s < slab.count; ++s) {
    const std::array<const float*, kTileRows> left = strip.in[s];
    const int64_t depth = slab.segments[s].cols();
    tile.Add([&](int32_t r, int64_t k) { return left[r][k]; }, right, depth, fetcher);
    right += depth * kWidth;
  }
  ahead = fetcher;

  const bool fresh = slab.first == 0 && job.base != nullptr;
  const int32_t cols = std::min(kWidth, job.out.cols() - col);
  const auto base = [&](int32_t r) { return (fresh ? job.base : strip.out[r]) + col; };
  if (strip.count == kTileRows && cols == kWidth) {
    return tile.Store(base, [&](int32_t r) { return strip.out[r] + col; });
  }
  static constexpr std::array<float, kWidth> kZeros{};
  std::array<std::array<float, kWidth>, kTileRows> edge;
  tile.Store([](int32_t) { return kZeros.data(); }, [&](int32_t r) { return edge[r].data(); });
  for (int32_t r = 0; r < strip.count; ++r) {
    ForEachVector(cols, [&](auto d, int64_t i) HWY_ATTR {
      hn::StoreU(hn::Add(hn::LoadU(d, base(r) + i), hn::LoadU(d, &edge[r][i])), d, strip.out[r] + col + i);
    });
  }
}

// Meanwhile it fetches the next strip.
void MultiplyStrip(const Job& job, const Strip& strip, const Strip& next) {
  std::array<Fetcher::Stretch, size_t{kMostSegments + 1} * kTileRows> wanted;
  Fetcher::Stretch* last = wanted.data();
  for (int32_t r = 0; r < next.count; ++r) {
    for (int32_t s = 0; s < next.slab->count; ++s)
      *last++ = {next.in[s][r], next.in[s][r] + next.slab->segments[s].cols()};
  }
  for (int32_t r = 0; r < next.count && next.slab->first == 0; ++r) {
    *last++ = {next.out[r] + next.first_col, next.out[r] + next.end_col};
  }
  Fetcher ahead{wanted.data(), last};
  for (int32_t col = strip.first_col; col < strip.end_col; col += PanelWidth(job.out.cols() - col)) {
    MultiplyTile<kTileVectors>(job, strip, col, ahead);
  }
}

// The end of the block of panels that begins at `col`.
int32_t BlockEnd(const Slab& slab, int32_t cols, int32_t col) {
  const int64_t blocks = CeilDiv(int64_t{cols - col} * slab.depth, BlockFloats());
  const int64_t least_end = col + CeilDiv<int64_t>(cols - col, blocks);
  while (col < least_end) col += PanelWidth(cols - col);
  return std::min(col, cols);
}

void MultiplyRows(const Job& job, int share, int64_t begin, int64_t end, cpu::RowsDone done) {
  // The rows of a chunk stay in the cache from block to block. Weights that do not are read once per chunk.
  const int64_t chunk_rows = kFewestRows * (job.weights.shape().size() <= BlockFloats() ? 1 : 4);
  std::array<Strip, 2> strips;
  Strip* waiting = strips.data();
  Strip* next = waiting + 1;
  int64_t reported = begin;
  const auto report = [&](int64_t until) {
    for (; reported < until; reported += kFewestRows)
      done(share, {job.out.shape(), reported, std::min(reported + kFewestRows, until)});
  };
  for (int64_t first = begin; first < end; first += chunk_rows) {
    const cpu::RowRange chunk(job.out.shape(), first, std::min(first + chunk_rows, end));
    for (const Slab& slab : job.slabs) {
      for (int32_t col = 0, end_col = 0; col < job.out.cols(); col = end_col) {
        end_col = BlockEnd(slab, job.out.cols(), col);
        for (auto row = chunk.begin(); row.left > 0; std::swap(waiting, next)) {
          next->slab = &slab;
          next->first_col = col;
          next->end_col = end_col;
          next->TakeRows(job, row);
          MultiplyStrip(job, *waiting, *next);
          report(first);
        }
      }
    }
  }
  next->count = 0;
  MultiplyStrip(job, *waiting, *next);
  report(end);
}

}  // namespace

bool HaveTilesHere() { return kLanes >= 4 && HWY_TARGET != HWY_EMU128; }

void TiledProductHere(const cpu::ProductJob& asked, cpu::RowsDone done) {
  thread_local std::vector<Slab> slabs;
  thread_local CuVector zeros;
  CutIntoSlabs(asked.in, slabs);
  const int64_t cols = asked.out.cols();
  const float* base = asked.bias.empty() ? zeros.Reserve(cols).data() : asked.bias.data();
  const Job job{asked, slabs, asked.add ? nullptr : base,
                cudamatrix::PackedWeights::Find(asked.weights, {asked.op, Precision::kFp32, kLanes},
                                                asked.depth() * RoundUp<int64_t>(cols, kLanes),
                                                [&](float* packed) HWY_ATTR { PackWeights(asked, packed); })};
  const int64_t rows = job.out.rows();
  const int64_t grain = cpu::ProductGrain(kTileRows * job.weights.shape().size());
  cpu::Shares(CeilDiv<int64_t>(rows, kTileRows), grain, std::max<int64_t>(grain, 4))
      .ForEach([&](int share, int64_t begin, int64_t end)
                   HWY_ATTR { MultiplyRows(job, share, begin * kTileRows, std::min(end * kTileRows, rows), done); });
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(HaveTilesHere);
HWY_EXPORT(TiledProductHere);

bool HaveTiles() { return HWY_DYNAMIC_DISPATCH(HaveTilesHere)(); }

void TiledProduct(const ProductJob& job, RowsDone done) { HWY_DYNAMIC_DISPATCH(TiledProductHere)(job, done); }

}  // namespace doppio::cpu
#endif

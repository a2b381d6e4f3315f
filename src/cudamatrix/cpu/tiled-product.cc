// The weights are packed into panels one tile wide. A block of panels stays in the second-level cache while six input
// rows at a time, in the first level, run past it.

#include <algorithm>
#include <array>
#include <vector>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/cpu/tiled-products.h"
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
constexpr int32_t kBlockFloats = 48 * 1024;
constexpr int64_t kChunkRows = 64 * int64_t{kTileRows};  // Their outputs stay in the cache from block to block.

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

struct Job {
  std::span<const Slab> slabs;
  ConstCuSubMatrix weights;
  Transpose op;
  const float* base;  // What the first slab adds to: the bias, zeros, or null for the output itself.
  CuSubMatrix out;
  float* packed;

  int32_t PaddedCols() const { return RoundUp(out.cols(), kLanes); }
  int32_t PanelWidth(int32_t col) const { return std::min(kTileCols, PaddedCols() - col); }
  float* Panel(const Slab& slab, int32_t col) const {
    return packed + int64_t{slab.first} * PaddedCols() + int64_t{col} * slab.depth;
  }
};

void PackPanel(const Job& job, const Slab& slab, int32_t col) {
  const int64_t width = job.PanelWidth(col);
  const int32_t cols = std::min(kTileCols, job.out.cols() - col);
  float* HWY_RESTRICT panel = job.Panel(slab, col);
  if (cols < width) std::fill_n(panel, width * slab.depth, 0.0F);
  if (job.op == Transpose::kNo) {
    for (int32_t k = 0; k < slab.depth; ++k) {
      const float* row = job.weights.Row(0, slab.first + k) + col;
      ForEachVector(cols,
                    [=](auto d, int64_t i) HWY_ATTR { hn::StoreU(hn::LoadU(d, row + i), d, panel + k * width + i); });
    }
    return;
  }
  for (int32_t c = 0; c < cols; ++c) {
    const float* row = job.weights.Row(0, col + c) + slab.first;
#pragma GCC unroll 8
    for (int32_t k = 0; k < slab.depth; ++k) panel[k * width + c] = row[k];
  }
}

// Six rows. Past the end, the last one is repeated.
struct RowGroup {
  std::array<std::array<const float*, kTileRows>, kMostSegments> in;
  std::array<float*, kTileRows> out;
  int32_t count = 0;

  void Take(const Job& job, const Slab& slab, cpu::RowRange::Iterator& next) {
    count = static_cast<int32_t>(std::min<int64_t>(kTileRows, next.left));
    cpu::RowIndex row;
    for (int32_t r = 0; r < kTileRows && count > 0; ++r) {
      if (r < count) {
        row = *next;
        ++next;
      }
      for (int32_t s = 0; s < slab.count; ++s) in[s][r] = slab.segments[s].Row(row.frame, row.sequence);
      out[r] = job.out.Row(row.frame, row.sequence);
    }
  }
};

template <int32_t kVectors>
HWY_NOINLINE void MultiplyTile(const Job& job, const Slab& slab, const RowGroup& rows, int32_t col) {
  constexpr int32_t kWidth = kVectors * kLanes;
  if constexpr (kVectors > 1) {
    if (job.PanelWidth(col) < kWidth) return MultiplyTile<kVectors - 1>(job, slab, rows, col);
  }
  Tile<kVectors> tile;
  const float* right = job.Panel(slab, col);
  for (int32_t s = 0; s < slab.count; ++s) {
    const std::array<const float*, kTileRows> left = rows.in[s];
    const int64_t depth = slab.segments[s].cols();
#pragma GCC unroll 4
    for (int64_t k = 0; k < depth; ++k, right += kWidth) tile.Add([&](int32_t r) { return left[r][k]; }, right);
  }

  const bool fresh = slab.first == 0 && job.base != nullptr;
  const auto base = [&](int32_t r) { return (fresh ? job.base : rows.out[r]) + col; };
  if (rows.count == kTileRows && col + kWidth <= job.out.cols()) {
    return tile.Store(base, [&](int32_t r) { return rows.out[r] + col; });
  }
  std::array<std::array<float, kWidth>, kTileRows> edge{};
  const auto edge_row = [&](int32_t r) { return edge[r].data(); };
  tile.Store(edge_row, edge_row);
  for (int32_t r = 0; r < rows.count; ++r) {
    for (int32_t c = 0; c < std::min(kWidth, job.out.cols() - col); ++c) rows.out[r][col + c] = base(r)[c] + edge[r][c];
  }
}

// While one group of rows is multiplied, the next is fetched, a share with each tile.
void MultiplyBlock(const Job& job, const Slab& slab, cpu::RowRange range, int32_t first_col, int32_t end_col) {
  const int32_t share = RoundUp(CeilDiv(slab.depth, CeilDiv(end_col - first_col, kTileCols)), kLineFloats);
  cpu::RowRange::Iterator next_row = range.begin();
  std::array<RowGroup, 2> groups;
  groups[0].Take(job, slab, next_row);
  for (size_t now = 0; groups[now].count > 0; now ^= 1) {
    RowGroup& next = groups[now ^ 1];
    next.Take(job, slab, next_row);
    int32_t segment = 0;
    int32_t fetched = 0;
    for (int32_t col = first_col; col < end_col; col += kTileCols) {
      for (int32_t left = next.count > 0 ? share : 0; left > 0 && segment < slab.count; left -= kLineFloats) {
        for (const float* row : next.in[segment]) PrefetchFar(row + fetched);
        fetched += kLineFloats;
        if (fetched >= slab.segments[segment].cols()) std::tie(segment, fetched) = std::pair(segment + 1, 0);
      }
      for (int32_t c = col; c < col + kTileCols && next.count > 0; c += kLineFloats) {
        for (const float* row : next.out) PrefetchFar(row + c);
      }
      MultiplyTile<kTileVectors>(job, slab, groups[now], col);
    }
  }
}

void MultiplyRows(const Job& job, int64_t begin, int64_t end) {
  const int32_t cols = job.PaddedCols();
  for (int64_t first = begin; first < end; first += kChunkRows) {
    const cpu::RowRange range(job.out.shape(), first, std::min(first + kChunkRows, end));
    for (const Slab& slab : job.slabs) {
      const int32_t width = RoundUp(CeilDiv(cols, CeilDiv(cols, kBlockFloats / slab.depth)), kTileCols);
      for (int32_t col = 0; col < cols; col += width) MultiplyBlock(job, slab, range, col, std::min(col + width, cols));
    }
  }
}

}  // namespace

bool HaveTilesHere() { return kLanes >= 4 && HWY_TARGET != HWY_EMU128; }

void TiledProductHere(Spliced in, ConstCuSubMatrix weights, Transpose op, ConstCuSubVector bias, bool add,
                      CuSubMatrix out) {
  thread_local std::vector<Slab> slabs;
  thread_local CuVector zeros;
  thread_local CuVector packed;
  CutIntoSlabs(in, slabs);
  const int64_t depth = slabs.back().first + slabs.back().depth;
  const float* base = bias.empty() ? zeros.Reserve(out.cols()).data() : bias.data();
  const Job job{
      slabs, weights, op, add ? nullptr : base, out, packed.Reserve(depth * RoundUp(out.cols(), kLanes)).data()};

  const int64_t panels = CeilDiv(out.cols(), kTileCols);
  ParallelFor(panels, cpu::GrainFor(depth * kTileCols), [&](int, int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t panel = begin; panel < end; ++panel) {
      for (const Slab& slab : job.slabs) PackPanel(job, slab, static_cast<int32_t>(panel) * kTileCols);
    }
  });
  ParallelFor(out.rows(), cpu::GrainFor(depth * out.cols() / 16),
              [&](int, int64_t begin, int64_t end) HWY_ATTR { MultiplyRows(job, begin, end); });
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio {

HWY_EXPORT(HaveTilesHere);
HWY_EXPORT(TiledProductHere);

bool cpu::HaveTiles() { return HWY_DYNAMIC_DISPATCH(HaveTilesHere)(); }

void cpu::TiledProduct(Spliced in, ConstCuSubMatrix weights, Transpose op, ConstCuSubVector bias, bool add,
                       CuSubMatrix out) {
  HWY_DYNAMIC_DISPATCH(TiledProductHere)(in, weights, op, bias, add, out);
}

}  // namespace doppio
#endif

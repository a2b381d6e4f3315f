// The forward and backward products of a layer with taps (taps.h). A chunk of groups is transformed a slab of columns
// at a time, and stays in the second-level cache. Each panel of the transformed weights stays in the first while the
// chunk runs past it, and the outputs are collected as soon as a panel has its five sums.

#include <algorithm>
#include <array>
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
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/tiled-convolution.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/tile-inl.h"
#include "cudamatrix/cpu/toom-cook-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {
namespace {

using cpu::kPoints;

constexpr int32_t kMostDepth = kTileCols <= 16 ? 384 : 128;  // A panel of 24 kB.
constexpr int64_t kFewestGroups = 24;
constexpr int32_t kStride =
    kMostDepth + kLineFloats;  // Between transformed rows, which so fall in different cache sets.
constexpr int32_t kSpan = kTileCols * (kTileCols <= 16 ? 16 : 4);

struct Job : cpu::ConvolutionJob {
  int32_t slab_depth = 0;
  int64_t padded_cols = 0;
  const float* packed = nullptr;  // As [slab][panel][point][row][column].

  int32_t DepthAt(int32_t first) const { return std::min(slab_depth, in.cols() - first); }
  int64_t PanelAt(int32_t first, int32_t col) const {
    return kPoints * (first * padded_cols + int64_t{col} * DepthAt(first));
  }
};

template <int32_t kTaps>
void PackPanels(const Job& job, int32_t first, int32_t col, float* HWY_RESTRICT packed) {
  const int32_t width = PanelWidth(job.out.cols() - col);
  const int32_t cols = std::min(width, job.out.cols() - col);
  const int64_t size = int64_t{job.DepthAt(first)} * width;
  const bool backward = job.op == Transpose::kNo;
  for (int32_t tap = 0; tap < kTaps; ++tap) {
    const ConstCuSubMatrix weights =
        backward ? job.weights.Cols((kTaps - 1 - tap) * job.out.cols() + col, cols) : job.weights.Sequences(col, cols);
    PackWeightPanel(backward ? weights.Sequences(first, job.DepthAt(first))
                             : weights.Cols(tap * job.in.cols() + first, job.DepthAt(first)),
                    job.op, width, packed + tap * size);
  }
  const Full d;
  for (int64_t i = 0; i < size; i += kLanes) {  // In place, since Evaluate reads all before it writes.
    Evaluate<kTaps>(
        d, [&](int32_t tap) HWY_ATTR { return hn::Load(d, packed + tap * size + i); },
        [&](int32_t p, auto v)
            HWY_ATTR { hn::Store(hn::Mul(v, hn::Set(d, kPointWeights[p])), d, packed + p * size + i); });
  }
}

void PackWeights(const Job& job, float* packed) {
  const int32_t cols = job.out.cols();
  ParallelFor(cols, cpu::GrainFor(int64_t{kPoints} * job.in.cols()), [&](int, int64_t begin, int64_t end) HWY_ATTR {
    for (int32_t first = 0; first < job.in.cols(); first += job.slab_depth) {
      for (int32_t col = 0; col < end; col += PanelWidth(cols - col)) {
        if (col < begin) continue;
        (job.taps.count == 2 ? PackPanels<2> : PackPanels<3>)(job, first, col, packed + job.PanelAt(first, col));
      }
    }
  });
}

// Some consecutive groups, and where their rows are.
struct Chunk {
  int64_t groups = 0;
  int64_t height = 0;  // In whole tiles.
  std::vector<const float*> in;
  std::vector<float*> out;
  std::vector<const float*> base;  // What each output adds to.

  void Take(const Job& job, int64_t begin, int64_t end, const float* zeros, float* sink) {
    const int32_t outputs = job.taps.outputs();
    groups = end - begin;
    height = RoundUp<int64_t>(groups, kTileRows);
    in.resize(groups * kPoints);
    out.resize(groups * outputs);
    base.resize(out.size());
    const int64_t shift = job.op == Transpose::kNo ? -job.taps.reach() : 0;
    cpu::ListRows(job.in, job.taps, shift, kPoints, begin, end, zeros, in.data());
    cpu::ListRows(job.out, job.taps, 0, outputs, begin, end, sink, out.data());
    for (int64_t g = 0; g < groups; ++g) {
      const int64_t row = job.taps.FirstRowOf(begin + g);
      for (int32_t i = 0; i < outputs; ++i) {
        const float* own = out[g * outputs + i];
        const bool adds = row + i * job.taps.spacing >= job.rows_set && own != sink;
        base[g * outputs + i] = adds ? own : job.bias.empty() ? zeros : job.bias.data();
      }
    }
  }
};

// As [point][group][column]. The rows past the last group are zeros.
HWY_NOINLINE void TransformSlab(const Chunk& chunk, int32_t first, int32_t depth, float* HWY_RESTRICT slab) {
  const int64_t stride = chunk.height * kStride;
  for (int64_t g = 0; g < chunk.groups; ++g, slab += kStride) {
    std::array<const float*, kPoints> rows;
    for (int32_t i = 0; i < kPoints; ++i) rows[i] = chunk.in[g * kPoints + i] + first;
    ForEachVector(depth, [=](auto d, int64_t c) HWY_ATTR {
      TransformInputs(
          d, [&](int32_t i) HWY_ATTR { return hn::LoadU(d, rows[i] + c); },
          [&](int32_t p, auto v) HWY_ATTR { hn::StoreU(v, d, slab + p * stride + c); });
    });
  }
  for (int32_t p = 0; p < kPoints; ++p) std::fill_n(slab + p * stride, (chunk.height - chunk.groups) * kStride, 0.0F);
}

// Sets or adds to the sums, as [point][group][column].
template <int32_t kVectors>
HWY_NOINLINE void MultiplyPanel(const float* slab, int64_t height, const float* weights, int64_t depth, int32_t width,
                                bool add, Fetcher& ahead, float* sums) {
  constexpr int64_t kWidth = int64_t{kVectors} * kLanes;
  if constexpr (kVectors > 1) {
    if (width < kWidth) return MultiplyPanel<kVectors - 1>(slab, height, weights, depth, width, add, ahead, sums);
  }
  Fetcher fetcher = ahead;
  for (int32_t p = 0; p < kPoints; ++p, weights += depth * kWidth) {
    for (int64_t g = 0; g < height; g += kTileRows, slab += int64_t{kTileRows} * kStride, sums += kTileRows * kWidth) {
      Tile<kVectors> tile;
      tile.Add([=](int32_t r, int64_t k) { return slab[r * int64_t{kStride} + k]; }, weights, depth, fetcher);
      tile.StoreDense(add, sums);
    }
  }
  ahead = fetcher;
}

template <int32_t kOutputs>
HWY_NOINLINE HWY_FLATTEN void CollectPanel(const Chunk& chunk, const float* sums, int32_t width, int32_t col,
                                           int32_t cols) {
  const int64_t stride = chunk.height * width;
  const float* const* base = chunk.base.data();
  float* const* out = chunk.out.data();
  for (const float* end = sums + chunk.groups * width; sums < end; sums += width, base += kOutputs, out += kOutputs) {
    ForEachPanelVector(cols, [=](auto d, int64_t c) HWY_ATTR {
      Collect<kOutputs>(
          d, [&](int32_t p) HWY_ATTR { return hn::LoadU(d, sums + p * stride + c); },
          [&](int32_t i, auto v)
              HWY_ATTR { hn::StoreU(hn::Add(v, hn::LoadU(d, base[i] + col + c)), d, out[i] + col + c); });
    });
  }
}

// Meanwhile it fetches its outputs, and the inputs of the next slab or chunk.
void MultiplyChunk(const Job& job, const Chunk& chunk, const Chunk& next) {
  thread_local CuVector storage;
  thread_local std::vector<Fetcher::Stretch> wanted;
  const int32_t cols = job.out.cols();
  const bool one_slab = job.slab_depth >= job.in.cols();
  const int64_t sums_per_col = kPoints * chunk.height;
  float* const slab = storage.Reserve(sums_per_col * (kStride + (one_slab ? kTileCols : job.padded_cols))).data();
  for (int32_t first = 0; first < job.in.cols(); first += job.slab_depth) {
    const int32_t depth = job.DepthAt(first);
    const bool last = first + depth == job.in.cols();
    TransformSlab(chunk, first, depth, slab);
    Fetcher ahead;
    for (int32_t col = 0; col < cols; col += PanelWidth(cols - col)) {
      if (col % kSpan == 0) {
        wanted.clear();
        if (last) Want(chunk.out, col, std::min(kSpan, cols - col), wanted);
        const int32_t later = last ? 0 : first + depth;
        if (col + kSpan >= cols) Want(last ? next.in : chunk.in, later, job.DepthAt(later), wanted);
        ahead = {wanted.data(), wanted.data() + wanted.size()};
      }
      const int32_t width = PanelWidth(cols - col);
      float* const sums = slab + sums_per_col * (kStride + (one_slab ? 0 : col));
      MultiplyPanel<kTileVectors>(slab, chunk.height, job.packed + job.PanelAt(first, col), depth, width, first > 0,
                                  ahead, sums);
      if (!last) continue;
      (job.taps.count == 2 ? CollectPanel<4> : CollectPanel<3>)(chunk, sums, width, col, std::min(width, cols - col));
    }
  }
}

void MultiplyGroups(const Job& job, int share, int64_t begin, int64_t end, cpu::RowsDone done) {
  thread_local CuVector zero_storage;
  thread_local CuVector sink_storage;
  thread_local std::array<Chunk, 2> chunks;
  const float* zeros = zero_storage.Reserve(std::max(job.in.cols(), job.out.cols())).data();
  float* sink = sink_storage.Reserve(job.out.cols()).data();

  // The rows of a chunk and of the next, and a slab, must all stay in the cache. Larger chunks measure slower.
  const int64_t step = kFewestGroups * (cpu::SecondCacheFloats() >= (1 << 18) ? 2 : 1);
  chunks[1].Take(job, begin, std::min(begin + step, end), zeros, sink);
  for (int64_t first = begin; first < end; first += step) {
    const int64_t middle = std::min(first + step, end);
    std::swap(chunks[0], chunks[1]);
    chunks[1].Take(job, middle, std::min(middle + step, end), zeros, sink);
    MultiplyChunk(job, chunks[0], chunks[1]);
    for (int64_t part = first; part < middle; part += kFewestGroups) {
      job.taps.ForEachRange(job.out.shape(), part, std::min(part + kFewestGroups, middle),
                            [&](cpu::RowRange rows) { done(share, rows); });
    }
  }
}

}  // namespace

void TiledConvolutionHere(const cpu::ConvolutionJob& asked, cpu::RowsDone done) {
  const int32_t depth = asked.in.cols();
  const int32_t most_depth = depth <= kMostDepth ? kMostDepth : std::min(kMostDepth, 192);
  Job job{asked, RoundUp(CeilDiv(depth, CeilDiv(depth, most_depth)), 16), RoundUp(asked.out.cols(), kLanes)};
  job.packed = cudamatrix::PackedWeights::Find(job.weights, {job.op, Precision::kFp32, kLanes, job.taps.count},
                                               kPoints * job.padded_cols * depth,
                                               [&](float* packed) HWY_ATTR { PackWeights(job, packed); });
  const int64_t groups = job.taps.GroupsIn(job.out.rows());
  const int64_t grain = cpu::ProductGrain(kTileRows * kPoints * job.padded_cols * depth);
  cpu::Shares(CeilDiv<int64_t>(groups, kTileRows), grain, std::max<int64_t>(grain, 8))
      .ForEach([&](int share, int64_t begin, int64_t end) HWY_ATTR {
        if (begin < end) MultiplyGroups(job, share, begin * kTileRows, std::min(end * kTileRows, groups), done);
      });
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(TiledConvolutionHere);

void TiledConvolution(const ConvolutionJob& job, RowsDone done) {
  HWY_DYNAMIC_DISPATCH(TiledConvolutionHere)(job, done);
}

}  // namespace doppio::cpu
#endif

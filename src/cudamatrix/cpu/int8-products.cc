// Forward products in int8. Each thread quantizes a block of rows, sums it in integers, and scales the sums back.

#include <algorithm>
#include <vector>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/caches.h"
#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/int8-tiles.h"
#include "cudamatrix/cpu/quantization.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/memory.h"

namespace doppio::cpu {

void Int8Product(const ProductJob& job, Int8Engine engine, RowsDone done) {
  const bool tiles = engine == Int8Engine::kTiles;
  const int64_t depth = RoundUp(job.depth(), kInt8DepthStep);
  const int64_t cols = job.out.cols();
  const int64_t padded = RoundUp(cols, kInt8TileCols);
  const int64_t stride = tiles ? padded : cols;
  const int64_t fitting = std::clamp<int64_t>(SecondCacheFloats() / 4 / (cols + depth / 4) / 16 * 16, 16, 64);
  const int64_t height = std::min(fitting, RoundUp<int64_t>(job.out.rows(), 16));
  const Matmul::Problem problem{Matmul::Operands::kInt8, height, cols, depth};

  // The scales, the totals, and then the bytes.
  const size_t size = 2 * padded + (tiles ? padded * depth / sizeof(float) : Matmul::Of(problem).PackedFloats());
  const float* const scales = cudamatrix::PackedWeights::Find(
      job.weights, {job.op, Precision::kInt8, tiles ? 0 : Matmul::Of(problem).Packing()}, size, [&](float* to) {
        std::vector<int8_t> plain(cols * depth);
        QuantizeWeights(job.weights, depth, plain.data(), to, to + padded);
        auto* const bytes = reinterpret_cast<int8_t*>(to + 2 * padded);
        tiles ? PackInt8Panels(plain.data(), cols, depth, bytes)
              : Matmul::Of(problem).Pack(plain.data(), 1, depth, bytes);
      });
  const auto* const weights = reinterpret_cast<const int8_t*>(scales + 2 * padded);

  const int64_t grain = CeilDiv(ProductGrain(cols * depth / 2), height);
  ParallelFor(CeilDiv(job.out.rows(), height), grain, [&](int thread, int64_t begin, int64_t end) {
    thread_local CuArray<uint8_t> in_storage;
    thread_local CuArray<int32_t> sum_storage;
    thread_local CuArray<RowLevels> level_storage;
    uint8_t* const in = in_storage.Reserve(height * depth).data();
    int32_t* const sums = sum_storage.Reserve(height * stride).data();
    RowLevels* const levels = level_storage.Reserve(height).data();
    for (int64_t block = begin; block < end; ++block) {
      const RowRange rows(job.out.shape(), block * height, std::min((block + 1) * height, job.out.rows()));
      QuantizeRows(job.in, rows, depth, in, levels);
      tiles ? MultiplyInt8Tiles(in, RoundUp(rows.size(), kInt8TileRows), weights, padded, depth, sums)
            : Matmul::Of(problem).Run(in, weights, sums);
      StoreDequantized(sums, stride, levels, scales, scales + padded, job.bias, rows, job.out);
      for (int64_t first = rows.first(); first < rows.first() + rows.size(); first += 16) {
        done(thread, {job.out.shape(), first, std::min(first + 16, job.out.rows())});
      }
    }
  });
}

}  // namespace doppio::cpu

// The GPU's version of cudamatrix/launchers.h.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cudamatrix/cuda/blocks.h"
#include "cudamatrix/cuda/reductions.h"

namespace doppio::cuda {

template <typename Kernel>
__global__ void __launch_bounds__(kBlock, kLeastBlocks) RunItems(int64_t count, Kernel kernel) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) kernel(i);
}

template <typename Kernel>
void MapItems(int64_t count, int64_t cost, Kernel kernel) {
  const uint32_t threads = cost > kWarp ? kWarp : kBlock;  // Long items spread over more multiprocessors.
  if (count > 0) Launch(RunItems<Kernel>, {BlocksFor(count, threads), threads}, count, kernel);
}

template <typename Kernel>
__global__ void __launch_bounds__(kBlock, kLeastBlocks) RunRows(Shape shape, Kernel kernel) {
  const uint32_t row = blockIdx.x * kBlock + threadIdx.x;
  if (row >= shape.rows()) return;
  const RowPlace place(shape, row);
  kernel(place.frame, place.sequence);
}

template <typename Kernel>
void MapRows(Shape shape, Kernel kernel) {
  if (shape.size() > 0) Launch(RunRows<Kernel>, {BlocksFor(shape.rows(), kBlock), kBlock}, shape, kernel);
}

template <typename Kernel>
__global__ void __launch_bounds__(kBlock, kLeastBlocks) RunRowsInLanes(Shape shape, Kernel kernel) {
  const uint32_t row = blockIdx.x * kWarpsPerBlock + threadIdx.y;
  if (row >= shape.rows()) return;
  const RowPlace place(shape, row);
  kernel(place.frame, place.sequence, Lanes{static_cast<int32_t>(threadIdx.x)});
}

template <typename Kernel>
void MapRowsInLanes(Shape shape, Kernel kernel) {
  if (shape.size() == 0) return;
  Launch(RunRowsInLanes<Kernel>, {BlocksFor(shape.rows(), kWarpsPerBlock), {kWarp, kWarpsPerBlock}}, shape, kernel);
}

inline constexpr uint32_t kWarpsPerSequence = 16;

template <typename Prepare, typename Kernel>
__global__ void __launch_bounds__(kWarp* kWarpsPerSequence, 1)
    RunSequences(int32_t frames, Prepare prepare, Kernel kernel) {
  const auto sequence = static_cast<int32_t>(blockIdx.x);
  const Lanes lanes{static_cast<int32_t>(threadIdx.x)};
  if (threadIdx.y == 0) prepare(sequence, lanes);
  __syncthreads();
  for (int32_t frame = threadIdx.y; frame < frames; frame += kWarpsPerSequence) kernel(frame, sequence, lanes);
}

// One launch, with a block for each sequence.
template <typename Prepare, typename Kernel>
void PrepareThenMapRows(Shape shape, int64_t /*cost*/, Prepare prepare, Kernel kernel) {
  if (shape.sequences == 0) return;
  Launch(RunSequences<Prepare, Kernel>, {static_cast<uint32_t>(shape.sequences), {kWarp, kWarpsPerSequence}},
         shape.frames, prepare, kernel);
}

template <typename Kernel>
__global__ void __launch_bounds__(kBlock, kLeastBlocks) RunElements(Shape shape, Kernel kernel) {
  const uint32_t row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= shape.rows()) return;
  const RowPlace place(shape, row);
  const auto cols = static_cast<uint32_t>(shape.cols);
  for (uint32_t col = blockIdx.y * blockDim.x + threadIdx.x; col < cols; col += gridDim.y * blockDim.x) {
    kernel(place.frame, place.sequence, static_cast<int32_t>(col));
  }
}

// A thread takes up to `per_thread` elements of one row, which share the cost of finding that row.
template <typename Kernel>
void Map(Shape shape, Kernel kernel, uint32_t per_thread = 4) {
  if (shape.size() == 0) return;
  constexpr uint32_t kMostBlocksInY = 65535;
  const uint32_t narrowest = std::min(std::bit_ceil(static_cast<uint32_t>(shape.cols)), kWarp);
  const uint32_t width = std::clamp(std::bit_floor(BlocksFor(shape.cols, per_thread)), narrowest, kBlock);
  const dim3 blocks(BlocksFor(shape.rows(), kBlock / width),
                    std::min(BlocksFor(shape.cols, width * per_thread), kMostBlocksInY));
  Launch(RunElements<Kernel>, {blocks, {width, kBlock / width}}, shape, kernel);
}

}  // namespace doppio::cuda

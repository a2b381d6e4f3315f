// The GPU's version of cudamatrix/kernels/launchers.h.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cudamatrix/cuda/blocks.h"
#include "cudamatrix/cuda/reductions.h"

namespace doppio::cuda {

template <typename Kernel>
struct EachItem {
  int64_t count;
  uint32_t per_block;
  Kernel kernel;

  __device__ void operator()(uint32_t block) const {
    const int64_t i = int64_t{block} * per_block + threadIdx.x;
    if (threadIdx.x < per_block && i < count) kernel(i);
  }
};

template <typename Kernel>
void MapItems(int64_t count, int64_t cost, Kernel kernel) {
  const uint32_t per_block = cost > kWarp ? kWarp : kBlock;  // Long items spread over more multiprocessors.
  Launch(BlocksFor(count, per_block), EachItem<Kernel>{count, per_block, kernel});
}

template <typename Kernel>
struct EachRow {
  Shape shape;
  Kernel kernel;

  __device__ void operator()(uint32_t block) const {
    const uint32_t row = block * kBlock + threadIdx.x;
    if (row >= shape.rows()) return;
    const RowPlace place(shape, row);
    kernel(place.frame, place.sequence);
  }
};

template <typename Kernel>
void MapRows(Shape shape, Kernel kernel) {
  if (shape.size() > 0) Launch(BlocksFor(shape.rows(), kBlock), EachRow<Kernel>{shape, kernel});
}

template <typename Kernel>
struct EachRowInLanes {
  Shape shape;
  Kernel kernel;

  __device__ void operator()(uint32_t block) const {
    const uint32_t row = block * kWarpsPerBlock + threadIdx.x / kWarp;
    if (row >= shape.rows()) return;
    const RowPlace place(shape, row);
    kernel(place.frame, place.sequence, Lanes{static_cast<int32_t>(threadIdx.x % kWarp)});
  }
};

template <typename Kernel>
void MapRowsInLanes(Shape shape, Kernel kernel) {
  if (shape.size() > 0) Launch(BlocksFor(shape.rows(), kWarpsPerBlock), EachRowInLanes<Kernel>{shape, kernel});
}

template <typename Prepare, typename Kernel>
struct EachSequence {
  static constexpr uint32_t kThreads = 16 * kWarp;

  int32_t frames;
  Prepare prepare;
  Kernel kernel;

  __device__ void operator()(uint32_t block) const {
    const auto sequence = static_cast<int32_t>(block);
    const Lanes lanes{static_cast<int32_t>(threadIdx.x % kWarp)};
    if (threadIdx.x < kWarp) prepare(sequence, lanes);
    __syncthreads();
    for (int32_t frame = threadIdx.x / kWarp; frame < frames; frame += kThreads / kWarp) kernel(frame, sequence, lanes);
  }
};

// One launch, with a block for each sequence.
template <typename Prepare, typename Kernel>
void PrepareThenMapRows(Shape shape, int64_t /*cost*/, Prepare prepare, Kernel kernel) {
  Launch(shape.sequences, EachSequence<Prepare, Kernel>{shape.frames, prepare, kernel});
}

// A block takes `span` columns of some rows, with 2^log_width threads to a row.
template <typename Kernel>
struct EachElement {
  Shape shape;
  uint32_t log_width;
  uint32_t span;
  uint32_t spans;  // In a row.
  Kernel kernel;

  __device__ void operator()(uint32_t block) const {
    const uint32_t width = 1U << log_width;
    const uint32_t row = block / spans * (kBlock >> log_width) + (threadIdx.x >> log_width);
    if (row >= shape.rows()) return;
    const RowPlace place(shape, row);
    const uint32_t first = block % spans * span;
    const uint32_t end = std::min(first + span, static_cast<uint32_t>(shape.cols));
#pragma unroll 1
    for (uint32_t col = first + (threadIdx.x & (width - 1)); col < end; col += width)
      kernel(place.frame, place.sequence, static_cast<int32_t>(col));
  }
};

// A thread takes up to `per_thread` elements of one row, which share the cost of finding that row.
template <typename Kernel>
void Map(Shape shape, Kernel kernel, uint32_t per_thread = 4, Footprint footprint = {}) {
  if (shape.size() == 0) return;
  const uint32_t narrowest = std::min(std::bit_ceil(static_cast<uint32_t>(shape.cols)), kWarp);
  const uint32_t width = std::clamp(std::bit_floor(BlocksFor(shape.cols, per_thread)), narrowest, kBlock);
  const uint32_t spans = BlocksFor(shape.cols, width * per_thread);
  Launch(BlocksFor(shape.rows(), kBlock / width) * spans,
         EachElement<Kernel>{shape, static_cast<uint32_t>(std::countr_zero(width)), width * per_thread, spans, kernel},
         footprint);
}

}  // namespace doppio::cuda

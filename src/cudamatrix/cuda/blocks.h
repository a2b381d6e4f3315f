// Launching, and what the threads of a warp or a block do together. Every sum has a fixed order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/integer-math.h"
#include "cudamatrix/cuda/runtime.h"

#define DOPPIO_DEVICE __device__

#ifndef DOPPIO_INSPECT_BODY  // The emulator looks for pointers to the host in it.
#define DOPPIO_INSPECT_BODY(body)
#endif

namespace doppio::cuda {

inline constexpr uint32_t kWarp = 32;
inline constexpr uint32_t kBlock = 256;  // Threads, unless a body says otherwise.
inline constexpr uint32_t kWarpsPerBlock = kBlock / kWarp;
inline constexpr uint32_t kAllLanes = 0xFFFFFFFF;

constexpr uint32_t BlocksFor(int64_t count, int64_t per_block) {
  return static_cast<uint32_t>(CeilDiv(count, per_block));
}

// A body is called with the number of a block, by all the threads of that. It may declare kThreads and kSharedBytes.
template <typename Body>
struct Needs {
  static constexpr uint32_t Threads() {
    if constexpr (requires { Body::kThreads; }) return Body::kThreads;
    return kBlock;
  }
  static constexpr uint32_t SharedBytes() {
    if constexpr (requires { Body::kSharedBytes; }) return Body::kSharedBytes;
    return 0;
  }

  static constexpr uint32_t kThreads = Threads();
  static constexpr uint32_t kSharedBytes = SharedBytes();
  static constexpr uint32_t kLeastBlocks = BlocksFor(512, kThreads);  // Left to choose, ptxas spills to fit more.
};

__device__ inline Job JobOf(JobList list, uint32_t block) {
  while (list.count > 1) {
    const uint32_t half = list.count / 2;
    const bool later = block >= list.jobs[half].first_block;
    list = {list.jobs + (later ? half : 0), later ? list.count - half : half};
  }
  return *list.jobs;
}

// The only kernel. It copies a body into registers, unless that would take too many.
template <typename Body>
__global__ void __launch_bounds__(Needs<Body>::kThreads, Needs<Body>::kLeastBlocks) RunJobs(const JobList* list) {
  const uint32_t blocks = list->blocks;
  for (uint32_t block = blockIdx.x; block < blocks;) {
    const Job job = JobOf(*list, block);
    const std::conditional_t<sizeof(Body) <= 320, Body, const Body&> body = *static_cast<const Body*>(job.body);
    for (; block < job.end_block; block += gridDim.x) {
      if (Needs<Body>::kSharedBytes > 0 && block != blockIdx.x) __syncthreads();
      body(block - job.first_block);
    }
  }
}

template <typename Body>
void Launch(uint32_t blocks, const Body& body, Footprint footprint = {}) {
  static_assert(sizeof(Body) < 4000, "The queue has no room for it");
  static_assert(alignof(Body) <= 16, "A packet is not aligned for it");
  DOPPIO_INSPECT_BODY(body);
  if (blocks == 0) return;
  QueueJob({reinterpret_cast<const void*>(&RunJobs<Body>), Needs<Body>::kThreads, Needs<Body>::kSharedBytes},
           {reinterpret_cast<const std::byte*>(&body), sizeof(Body)}, blocks, footprint);
}

// The body's kSharedBytes.
template <typename T>
__device__ T* SharedMemory() {
  extern __shared__ __align__(16) double shared_memory[];  // NOLINT(readability-redundant-declaration)
  return reinterpret_cast<T*>(shared_memory);
}

// True in the last of `blocks` blocks to call it, whose volatile reads then see what the others wrote before. That one
// leaves the counter at 0 again.
__device__ inline bool ArrivesLast(uint32_t* counter, uint32_t blocks) {
  __threadfence();
  __syncthreads();
  const bool last = threadIdx.x == 0 && atomicInc(counter, blocks - 1) == blocks - 1;
  __threadfence();
  return __syncthreads_or(last ? 1 : 0) != 0;
}

// Every lane gets the result.
template <typename T>
__device__ T WarpSum(T value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

template <typename T>
__device__ T WarpMax(T value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = std::max(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

// For a block of whole warps. Every thread gets the result. `shared` has room for one value per warp.
__device__ inline double BlockSum(double value, double* shared) {
  value = WarpSum(value);
  if (threadIdx.x % kWarp == 0) shared[threadIdx.x / kWarp] = value;
  __syncthreads();
  double sum = 0;
  for (uint32_t warp = 0; warp < blockDim.x / kWarp; ++warp) sum += shared[warp];
  __syncthreads();
  return sum;
}

// A warp, as cudamatrix/launchers.h describes it. The barrier before a write lets slower lanes finish reading.
struct Lanes {
  int32_t lane;

  template <typename Body>
  __device__ void ForEach(int32_t count, Body body) const {
    __syncwarp();
    for (int32_t i = lane; i < count; i += kWarp) body(i);
    __syncwarp();
  }

  template <typename Body>
  __device__ void Once(Body body) const {
    ForEach(1, [&](int32_t) { body(); });
  }

  __device__ void Copy(const float* from, int32_t count, float* to) const {
    ForEach(count, [=](int32_t i) { to[i] = from[i]; });
  }

  template <typename Term>
  __device__ auto Sum(int32_t count, Term term) const {
    decltype(term(0)) sum = 0;
    for (int32_t i = lane; i < count; i += kWarp) sum += term(i);
    return WarpSum(sum);
  }

  template <typename Term>
  __device__ auto Max(int32_t count, Term term) const {
    auto largest = std::numeric_limits<decltype(term(0))>::lowest();
    for (int32_t i = lane; i < count; i += kWarp) largest = std::max(largest, term(i));
    return WarpMax(largest);
  }
};

// A matrix has fewer than 2^31 rows, and dividing 32 bits is several times cheaper than 64.
struct RowPlace {
  constexpr RowPlace(Shape shape, uint32_t row)
      : frame(static_cast<int32_t>(row / static_cast<uint32_t>(shape.sequences))),
        sequence(static_cast<int32_t>(row) - frame * shape.sequences) {}

  int32_t frame;
  int32_t sequence;
};

}  // namespace doppio::cuda

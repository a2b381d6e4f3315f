// Launching, and what the threads of a warp or a block do together. No sum uses atomics, so each has a fixed order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/integer-math.h"
#include "cudamatrix/cuda/runtime.h"

#define DOPPIO_DEVICE __device__

namespace doppio::cuda {

inline constexpr uint32_t kWarp = 32;
inline constexpr uint32_t kBlock = 256;      // Threads, unless a kernel says otherwise.
inline constexpr uint32_t kLeastBlocks = 2;  // On a multiprocessor. Left to choose, ptxas spills to fit more.
inline constexpr uint32_t kWarpsPerBlock = kBlock / kWarp;
inline constexpr uint32_t kAllLanes = 0xFFFFFFFF;

constexpr uint32_t BlocksFor(int64_t count, int64_t per_block) {
  return static_cast<uint32_t>(CeilDiv(count, per_block));
}

struct Geometry {
  dim3 blocks;
  dim3 threads;
  size_t shared_bytes = 0;
};

template <typename... Parameters>
void Launch(void (*kernel)(Parameters...), Geometry geometry, std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> pointers{&arguments...};
  // Early releases of CUDA 12 cannot deduce the type.
  Check(cudaLaunchKernel<void(Parameters...)>(kernel, geometry.blocks, geometry.threads, pointers.data(),
                                              geometry.shared_bytes, Stream()),
        "cudaLaunchKernel");
}

// The block's Geometry::shared_bytes.
template <typename T>
__device__ T* SharedMemory() {
  extern __shared__ double shared_memory[];  // NOLINT(readability-redundant-declaration)
  return reinterpret_cast<T*>(shared_memory);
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

// For a one-dimensional block of whole warps. Every thread gets the result. `shared` has room for one value per warp.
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

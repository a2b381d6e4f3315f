// One column of a row, or four neighbours at once. A pass over a large matrix needs the latter to keep enough of the
// memory's bandwidth in use.
#pragma once

#include <array>
#include <cstdint>

#include "cudamatrix/cuda/scalars.h"

namespace doppio::cuda {

template <size_t kWidth>
using Strip = std::array<float, kWidth>;

// Whether every row can be taken in strips of four.
inline bool HasQuads(ConstCuSubMatrix view) {
  const int64_t floats = view.is_bf16() ? 2 : 4;
  return reinterpret_cast<uintptr_t>(view.data()) % (floats * sizeof(float)) == 0 && view.cols() % 4 == 0 &&
         view.row_stride() % floats == 0 && view.frame_stride() % floats == 0;
}

inline bool HasQuads(ConstCuSubVector vector) { return HasQuads(AsRow(vector)); }

template <size_t kWidth>
constexpr Shape InStrips(Shape shape) {
  return {shape.frames, shape.sequences, shape.cols / static_cast<int32_t>(kWidth)};
}

// Strip i of a vector.
template <size_t kWidth>
__device__ Strip<kWidth> LoadStrip(const float* values, int32_t i) {
  if constexpr (kWidth == 1) {
    return {values[i]};
  } else {
    const float4 quad = reinterpret_cast<const float4*>(values)[i];
    return {quad.x, quad.y, quad.z, quad.w};
  }
}

template <size_t kWidth>
__device__ Strip<kWidth> LoadStrip(const ConstCuSubMatrix& matrix, int32_t f, int32_t n, int32_t i) {
  if constexpr (kWidth == 1) {
    return {Load(matrix, f, n, i)};
  } else {
    if (!matrix.is_bf16()) return LoadStrip<kWidth>(matrix.Row(f, n), i);
    const uint2 pairs = reinterpret_cast<const uint2*>(matrix.Row(f, n))[i];
    return {FromBf16(pairs.x), FromBf16(pairs.x >> 16), FromBf16(pairs.y), FromBf16(pairs.y >> 16)};
  }
}

template <size_t kWidth>
__device__ void StoreStrip(const Strip<kWidth>& s, const CuSubMatrix& matrix, int32_t f, int32_t n, int32_t i) {
  if constexpr (kWidth == 1) {
    Store(s[0], matrix, f, n, i);
  } else if (matrix.is_bf16()) {
    reinterpret_cast<uint2*>(matrix.Row(f, n))[i] = {ToBf16(s[0]) | ToBf16(s[1]) << 16, ToBf16(s[2]) | ToBf16(s[3])
                                                                                                           << 16};
  } else {
    reinterpret_cast<float4*>(matrix.Row(f, n))[i] = {s[0], s[1], s[2], s[3]};
  }
}

}  // namespace doppio::cuda

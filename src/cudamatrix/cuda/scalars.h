// Functions of one number. Like their twins in cpu/simd-inl.h, they keep NaN.
#pragma once

#include <cmath>
#include <cstdint>

#include "cudamatrix/cuda/blocks.h"

namespace doppio::cuda {

constexpr float AtLeast(float x, float floor) { return x < floor ? floor : x; }

__device__ inline float Logistic(float x) { return 1 / (1 + std::exp(-AtLeast(x, -80))); }

// From the lower 16 bits.
__device__ inline float FromBf16(uint32_t bits) { return __uint_as_float(bits << 16); }

// Rounds to the nearest, ties to even.
__device__ inline uint32_t ToBf16(float value) {
  const uint32_t bits = __float_as_uint(value);
  return std::isnan(value) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// An element of a matrix of either type.
__device__ inline float Load(const ConstCuSubMatrix& matrix, int32_t f, int32_t n, int32_t c) {
  const float* row = matrix.Row(f, n);
  return matrix.is_bf16() ? FromBf16(reinterpret_cast<const uint16_t*>(row)[c]) : row[c];
}

__device__ inline void Store(float value, const CuSubMatrix& matrix, int32_t f, int32_t n, int32_t c) {
  if (matrix.is_bf16()) {
    reinterpret_cast<uint16_t*>(matrix.Row(f, n))[c] = static_cast<uint16_t>(ToBf16(value));
  } else {
    matrix(f, n, c) = value;
  }
}

}  // namespace doppio::cuda

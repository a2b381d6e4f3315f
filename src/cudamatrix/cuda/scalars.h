// Functions of one number. Like their twins in cpu/simd-inl.h, they keep NaN.
#pragma once

#include <cmath>

#include "cudamatrix/cuda/blocks.h"

namespace doppio::cuda {

constexpr float AtLeast(float x, float floor) { return x < floor ? floor : x; }

__device__ inline float Logistic(float x) { return 1 / (1 + std::exp(-AtLeast(x, -80))); }

}  // namespace doppio::cuda

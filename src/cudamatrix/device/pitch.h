#pragma once

#include <cstdint>

#include "base/integer-math.h"
#include "cudamatrix/device.h"

namespace doppio::cudamatrix {

// The floats to set aside for each row of a matrix that large products read or write. Tensor cores want rows that
// begin at multiples of 16 bytes.
inline int32_t PitchFor(int32_t cols) { return ActiveGpu() != nullptr ? RoundUp(cols, 4) : cols; }

}  // namespace doppio::cudamatrix

// Between floats and the 8-bit operands of Precision::kInt8.
//
// A row of inputs becomes lowest + step * q, with q from 0 to 255. The weights of one output become scale * w. AVX2 has
// no dot product, and sums four of the q * w in 16 bits: those at k, k + 1, k + 4 and k + 5 of every eight. So the
// scale is the finest at which neither the positive nor the negative w of any such four add up to over 128, and nothing
// can saturate. That costs under one bit, and every processor uses the same w and so gets the same sums.
#pragma once

#include <cstdint>

#include "cudamatrix/cpu/rows.h"

namespace doppio::cpu {

inline constexpr int32_t kInt8DepthStep = 8;  // Rows of both operands are padded with zeros to a multiple of this.

// Writes a row of `depth` bytes for each row of the weights, its scale, and the sum of the values that it stands for.
void QuantizeWeights(ConstCuSubMatrix weights, int64_t depth, int8_t* out, float* scales, float* totals);

struct RowLevels {
  float lowest;
  float step;  // NaN if the row is not finite.
};

// Writes the pieces' rows side by side, `depth` apart.
void QuantizeRows(Spliced pieces, RowRange rows, int64_t depth, uint8_t* out, RowLevels* levels);

// From the sums of q * w, whose rows are `stride` apart. The bias may be empty.
void StoreDequantized(const int32_t* sums, int64_t stride, const RowLevels* levels, const float* scales,
                      const float* totals, ConstCuSubVector bias, RowRange rows, CuSubMatrix out);

}  // namespace doppio::cpu

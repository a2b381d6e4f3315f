// Short passes over rows that a product has in the cache, on the calling thread.
#pragma once

#include <cstdint>

#include "cudamatrix/cpu/rows.h"

namespace doppio::cpu {

// Adds each column's values, or their squares, to sums[col].
void SumRows(ConstCuSubMatrix matrix, RowRange rows, bool squared, double* sums);

double SumSquaresOfRows(ConstCuSubMatrix matrix, RowRange rows, RowMask mask);

// Both round to the nearest bf16, ties to even, and keep NaN. The second writes the rows `stride` apart.
void RoundRowsToBf16(ConstCuSubMatrix matrix, RowRange rows, CuSubMatrix out);
void ConvertRowsToBf16(ConstCuSubMatrix matrix, RowRange rows, uint16_t* out, int64_t stride);

// out = (`add` ? out : bias) + values, whose rows have no gaps. The bias may be empty.
void StoreRows(const float* values, ConstCuSubVector bias, bool add, RowRange rows, CuSubMatrix out);

}  // namespace doppio::cpu

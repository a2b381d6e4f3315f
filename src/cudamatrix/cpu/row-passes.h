// Short passes over rows that a product has in the cache, on the calling thread. Matrices may be of either type.
#pragma once

#include <cstdint>

#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/norm-block.h"

namespace doppio::cpu {

// Adds each column's values, or their squares, to sums[col].
void SumRows(ConstCuSubMatrix matrix, RowRange rows, bool squared, double* sums);

double SumSquaresOfRows(ConstCuSubMatrix matrix, RowRange rows, RowMask mask);

// Writes the rows `stride` apart. It rounds to the nearest, ties to even, and keeps NaN.
void LoadRowsAsBf16(ConstCuSubMatrix matrix, RowRange rows, uint16_t* out, int64_t stride);

// From bf16.
void Widen(const uint16_t* values, CuSubVector out);

// out = (`add` ? out : bias) + values, whose rows have no gaps. The bias may be empty.
void StoreRows(const float* values, ConstCuSubVector bias, bool add, RowRange rows, CuSubMatrix out);

// Parts of ComputeMoments and ApplyNorm. `moments` has the three kinds of sum one after another, and is added to.
void AddMomentsOfRows(const NormBlock& block, RowRange rows, double* moments);
void ApplyNormToRows(const NormBlock& block, NormTransform transform, float bypass_scale, ConstCuSubMatrix bypass,
                     CuSubMatrix out, RowRange rows);

}  // namespace doppio::cpu

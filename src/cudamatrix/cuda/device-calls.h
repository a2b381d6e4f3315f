// Kernels that only the back end's own host code asks for.
#pragma once

#include <cstddef>

#include "cudamatrix/products.h"

namespace doppio::cuda {

// Within the card, or from there to pinned memory. It takes under 2 GB.
void MoveBytes(const void* from, void* to, size_t size);

// As AddColumnSums of all rows, which may be in bf16.
void AddSumsOfRows(ConstCuSubMatrix in, CuSums sums);

// As Product. It is slower than cuBLAS on one large product, but those of all strands share a launch.
void SmallProduct(float alpha, ConstCuSubMatrix a, Transpose op_a, ConstCuSubMatrix b, Transpose op_b, float beta,
                  CuSubMatrix c);

}  // namespace doppio::cuda

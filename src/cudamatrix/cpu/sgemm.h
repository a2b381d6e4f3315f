#pragma once

#include <cstdint>

#include "cudamatrix/products.h"

namespace doppio::cpu {

// A row-major operand with evenly spaced rows.
struct Operand {
  const float* data;
  int64_t stride;
  Transpose op = Transpose::kNo;
};

// c (m x n) = alpha * a (m x k) * b (k x n) + beta * c, by oneDNN, or by OpenBLAS in a build without it.
void Sgemm(int64_t m, int64_t n, int64_t k, float alpha, Operand a, Operand b, float beta, float* c, int64_t c_stride);

// Before the first product. It has no effect on OpenBLAS, which reads OPENBLAS_CORETYPE.
void KeepSgemmToAvx2();

}  // namespace doppio::cpu

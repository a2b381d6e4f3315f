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

// c (m x n) = alpha * a (m x k) * b (k x n) + beta * c, by oneDNN.
void Sgemm(int64_t m, int64_t n, int64_t k, float alpha, Operand a, Operand b, float beta, float* c, int64_t c_stride);

// Before the first kernel. Highway and oneDNN keep this for the whole process, so only a tool may call it.
void KeepProcessToAvx2();

}  // namespace doppio::cpu

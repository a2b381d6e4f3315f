// Products of views on cuBLAS.
#pragma once

#include <string>

#include "cudamatrix/precision.h"
#include "cudamatrix/products.h"

namespace doppio::cuda {

std::string BlasVersion();

// c = alpha * a * op(b) + beta * c. a and c may have any frames and strides; b is one frame.
void MultiplyRows(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b, float beta,
                  CuSubMatrix c);

// c = alpha * a^T * op(b) + beta * c, where c is one frame.
void MultiplyTransposed(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b,
                        float beta, CuSubMatrix c);

}  // namespace doppio::cuda

// Products of views on cuBLAS.
#pragma once

#include "cudamatrix/cuda/runtime.h"
#include "cudamatrix/precision.h"
#include "cudamatrix/products.h"

namespace doppio::cuda {

// The view itself if it has the type, else the bf16 copy that a layer's weights have, else a copy in scratch memory.
ConstCuSubMatrix InType(ConstCuSubMatrix view, ElementType type, Scratch scratch);

// What follows a product: a bias for each row, which may be empty, and then perhaps a rectifier.
struct Ending {
  ConstCuSubVector bias;
  bool rectify = false;
};

// c = alpha * a * op(b) + beta * c. a and c may have any frames, strides and types. b is one frame, and the product is
// made in its type.
void MultiplyRows(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b, float beta,
                  CuSubMatrix c, Ending ending = {});

// c = alpha * a^T * op(b) + beta * c, where c is one frame. The product is made in the type of a.
void MultiplyTransposed(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b,
                        float beta, CuSubMatrix c);

}  // namespace doppio::cuda

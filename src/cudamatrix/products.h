// Matrix products. X stands for the spliced input [X_0 X_1 ...], which is never formed.
#pragma once

#include "cudamatrix/views.h"

namespace doppio {

enum class Transpose { kNo, kYes };

// c = alpha * op(a) * op(b) + beta * c, for matrices of one frame. With beta = 0, what c held does not matter.
void Product(float alpha, ConstCuSubMatrix a, Transpose op_a, ConstCuSubMatrix b, Transpose op_b, float beta,
             CuSubMatrix c);

// out = X * weights^T + bias. The bias may be empty.
void AffineForward(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out);

// in_deriv = out_deriv * weights, or += if `add`. For one piece of a spliced input, pass its columns of the weights.
void AffineBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add, CuSubMatrix in_deriv);

// gradient += out_deriv^T * X
void AddAffineGradient(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient);

}  // namespace doppio

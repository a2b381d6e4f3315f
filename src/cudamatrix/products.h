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

// The same with a rectifier, for an `out` in fp32. A GPU may turn NaN into 0.
void AffineForwardRectified(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out);

// in_deriv = out_deriv * weights, or += if `add`. For one piece of a spliced input, pass its columns of the weights.
void AffineBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add, CuSubMatrix in_deriv);

// The same for all the pieces, which may overlap. Each is added to, except that the first is set unless `add`.
void SplicedBackward(ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, bool add,
                     std::span<const CuSubMatrix> in_derivs);

// gradient += out_deriv^T * X. Adds the column sums of out_deriv, a bias's gradient, to deriv_sums unless that is
// empty.
void AddAffineGradient(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient, CuSums deriv_sums = {});

// out = X * basis^T + bias in the valid rows, and 0 in the others. Adds the sum of squares of each column of out to its
// element of `squares`, and that of all of X's valid rows to the one after those.
void ProjectRows(Spliced in, RowMask mask, ConstCuSubMatrix basis, ConstCuSubVector bias, CuSubMatrix out,
                 CuSums squares);

}  // namespace doppio

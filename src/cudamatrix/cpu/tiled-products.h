// The affine products on our own register tiles. A layer's products are thin, and a BLAS spends up to half of their
// time repacking the activations. These read them where they lie, through any view and over all time offsets at once.
#pragma once

#include "cudamatrix/products.h"

namespace doppio::cpu {

// False on processors without wide vectors, where the libraries are faster.
bool HaveTiles();

// out = X * op(weights) + bias; or += if `add`, which excludes a bias.
void TiledProduct(Spliced in, ConstCuSubMatrix weights, Transpose op, ConstCuSubVector bias, bool add, CuSubMatrix out);

// gradient += out_deriv^T * X
void TiledGradient(ConstCuSubMatrix out_deriv, Spliced in, CuSubMatrix gradient);

}  // namespace doppio::cpu

// The GPU's version of the kernels of cudamatrix/products.h. They hold no device code, so nvcc need not see them.
#pragma once

#include "cudamatrix/epilogue.h"
#include "cudamatrix/products.h"

namespace doppio::cuda::products {

decltype(doppio::Product) Product;
decltype(doppio::AffineForward) AffineForward;
decltype(doppio::AffineForwardRectified) AffineForwardRectified;
decltype(doppio::AffineForwardThen) AffineForwardThen;
decltype(doppio::AffineBackward) AffineBackward;
decltype(doppio::SplicedBackward) SplicedBackward;
decltype(doppio::AddAffineGradient) AddAffineGradient;
decltype(doppio::ProjectRows) ProjectRows;

}  // namespace doppio::cuda::products

// A layer's product, with the passes that follow it. The CPU makes those on each block of rows while it is in the
// cache.
#pragma once

#include "cudamatrix/norm-block.h"

namespace doppio {

struct Epilogue {
  NormBlock block;        // Its input is what the product writes.
  ColumnMoments moments;  // ComputeMoments, unless they are empty.

  // Then ApplyNorm, unless `out` is empty. The bypass must not be a part of the block's input.
  NormTransform transform;
  float bypass_scale = 0;
  ConstCuSubMatrix bypass;
  CuSubMatrix out;
};

// As AffineForward, where `out` is the epilogue's block.in.
void AffineForwardThen(Spliced in, ConstCuSubMatrix weights, ConstCuSubVector bias, CuSubMatrix out,
                       const Epilogue& epilogue);

}  // namespace doppio

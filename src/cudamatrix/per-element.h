// Kernels with one scale or offset for each column. An output may be exactly an input.
#pragma once

#include "cudamatrix/elementwise.h"
#include "cudamatrix/views.h"

namespace doppio {

// The same row at every place of a shape, for reading.
constexpr ConstCuSubMatrix Repeated(ConstCuSubVector row, Shape shape) { return {row.data(), shape, 0, 0}; }

inline void ScaleColumns(ConstCuSubVector scales, ConstCuSubMatrix in, CuSubMatrix out) {
  Multiply(in, Repeated(scales, in.shape()), out);
}

// out = s * in + offsets, where s is `scales` moved away from zero to a magnitude of at least least_scale.
void ScaleAndOffset(ConstCuSubVector scales, float least_scale, ConstCuSubVector offsets, ConstCuSubMatrix in,
                    CuSubMatrix out);

// out += a * b
void AddProduct(ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out);

}  // namespace doppio

#include "cudamatrix/per-element.h"

#include <algorithm>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void ScaleAndOffset(ConstCuSubVector scales, float least_scale, ConstCuSubVector offsets, ConstCuSubMatrix in,
                    CuSubMatrix out) {
  Map(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    const float scale = scales[c] < 0 ? std::min(scales[c], -least_scale) : std::max(scales[c], least_scale);
    out(f, n, c) = scale * in(f, n, c) + offsets[c];
  });
}

void AddProduct(ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out) {
  Map(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { out(f, n, c) += a(f, n, c) * b(f, n, c); });
}

}  // namespace doppio::DOPPIO_BACKEND

#include "cudamatrix/per-element.h"

#include "cudamatrix/launchers.h"

namespace doppio {

void ScaleAndOffset(ConstCuSubVector scales, float least_scale, ConstCuSubVector offsets, ConstCuSubMatrix in,
                    CuSubMatrix out) {
  Map(in.shape(), [=](int32_t f, int32_t n, int32_t c) {
    const float scale = scales[c] < 0 ? std::min(scales[c], -least_scale) : std::max(scales[c], least_scale);
    out(f, n, c) = scale * in(f, n, c) + offsets[c];
  });
}

void AddProduct(ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out) {
  Map(out.shape(), [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) += a(f, n, c) * b(f, n, c); });
}

}  // namespace doppio

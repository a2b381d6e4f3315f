#include "cudamatrix/gru.h"

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void UpdateGruCell(GruInput<const float> in, CuSubMatrix out) {
  const int32_t cells = in.z.cols();
  Map(in.z.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t j) {
    const float z = in.z(f, n, j);
    out(f, n, cells + j) = (1 - z) * out(f, n, j) + z * in.before(f, n, j);
  });
}

void GruCellBackprop(GruInput<const float> in, ConstCuSubMatrix h, ConstCuSubMatrix out_deriv, GruInput<float> deriv) {
  Map(h.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t j) {
    const float z = in.z(f, n, j);
    const float value = h(f, n, j);
    const float dc = out_deriv(f, n, h.cols() + j);
    deriv.z(f, n, j) = dc * (in.before(f, n, j) - value);
    deriv.a(f, n, j) = (out_deriv(f, n, j) + (1 - z) * dc) * (1 - value * value);
    deriv.before(f, n, j) = z * dc;
  });
}

void RepairTanh(ConstCuSubVector repair, ConstCuSubMatrix h, CuSubMatrix a_deriv) {
  Map(h.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t j) { a_deriv(f, n, j) -= repair[j] * h(f, n, j); });
}

}  // namespace doppio::DOPPIO_BACKEND

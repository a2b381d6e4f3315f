#include "cudamatrix/patches.h"

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void CopyTransposed(ConstCuSubMatrix in, CuSubMatrix out) {
  Map(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { out(f, n, c) = in(f, c, n); });
}

}  // namespace doppio::DOPPIO_BACKEND

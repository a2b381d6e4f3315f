#include "cudamatrix/cpu/launchers.h"
#include "cudamatrix/elementwise.h"

namespace doppio::cpu {

void Fill(float value, CuSubMatrix out) {
  Map(out.shape(), [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) = value; });
}

}  // namespace doppio::cpu

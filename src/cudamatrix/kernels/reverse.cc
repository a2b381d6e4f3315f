#include "cudamatrix/reverse.h"

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void FindPartners(RowMask mask, Partners partners) {
  MapItems(partners.sequences(), partners.frames(), [=] DOPPIO_DEVICE(int64_t item) {
    const auto n = static_cast<int32_t>(item);
    int32_t mirror = partners.frames();
    for (int32_t f = 0; f < partners.frames(); ++f) {
      if (mask.Has(f, n)) {
        while (!mask.Has(--mirror, n)) continue;
      }
      partners(f, n, 0) = mask.Has(f, n) ? mirror : f;
    }
  });
}

}  // namespace doppio::DOPPIO_BACKEND

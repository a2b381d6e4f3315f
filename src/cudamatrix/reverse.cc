#include "cudamatrix/reverse.h"

#include "cudamatrix/launchers.h"

namespace doppio {

void FindPartners(RowMask mask, Partners partners) {
  MapItems(partners.sequences(), partners.frames(), [=](int64_t item) {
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

void ReverseSequences(Partners partners, std::span<const int32_t> frames, ConstCuSubMatrix in, CuSubMatrix out) {
  MapRows(out.shape(),
          [=](int32_t f, int32_t n) { std::copy_n(in.Row(partners(frames[f], n, 0), n), out.cols(), out.Row(f, n)); });
}

void ReverseSequencesBackprop(Partners partners, std::span<const int32_t> places, ConstCuSubMatrix out_deriv,
                              CuSubMatrix in_deriv) {
  MapRows(in_deriv.shape(), [=](int32_t f, int32_t n) {
    const int32_t place = places[partners(f, n, 0)];
    if (place < 0) {
      std::fill_n(in_deriv.Row(f, n), in_deriv.cols(), 0.0F);
    } else {
      std::copy_n(out_deriv.Row(place, n), in_deriv.cols(), in_deriv.Row(f, n));
    }
  });
}

}  // namespace doppio

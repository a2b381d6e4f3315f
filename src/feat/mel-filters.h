// Triangular filters, evenly spaced and linear on the scale mel(f) = 1127 ln(1 + f/700), with peaks of 1.
#pragma once

#include <cstdint>
#include <vector>

#include "feat/feature-options.h"
#include "io/matrix.h"

namespace doppio::feat {

// One output as a weighted sum of consecutive inputs.
struct Filter {
  int32_t first = 0;
  Vector weights;
};

// The filters act on the bins of the FFT below the Nyquist frequency. A VTLN factor a moves their corners from f to
// f/a, except near the two ends of the band, which stay where they are.
std::vector<Filter> MakeMelFilters(const MelOptions& mel, const FrameOptions& frame, float vtln_warp);

}  // namespace doppio::feat

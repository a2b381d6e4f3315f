// MFCC and filterbank features. Each frame goes through: dither, removal of its mean, pre-emphasis, a window, the power
// spectrum, mel filters, the logarithm, and for MFCC a liftered cosine transform.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "base/random.h"
#include "feat/feature-options.h"
#include "feat/mel-filters.h"
#include "io/matrix.h"

namespace doppio::feat {

// Everything that is computed once for a set of options.
struct FeatureTables {
  FeatureOptions options;
  Vector window;
  std::vector<std::complex<float>> twiddles;  // exp(-2 pi i k / N) for an FFT of N points
  std::vector<Filter> mel_filters;
  std::vector<Filter> columns;  // Each feature from the mel outputs; the log energy counts as one more after them.
};

class FeatureExtractor {
 public:
  // Checks the options.
  explicit FeatureExtractor(const FeatureOptions& options, float vtln_warp = 1);

  // A row per frame, or empty if the audio is shorter than one. The samples are on the 16-bit scale, at the rate in the
  // options. The dither is a function of the stream, the frame and the sample. Safe to call from several threads.
  Matrix Compute(std::span<const float> samples, RandomStream dither) const;

 private:
  FeatureTables tables_;
};

}  // namespace doppio::feat

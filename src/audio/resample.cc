#include "audio/resample.h"

#include <soxr.h>

#include <cmath>

#include "base/error.h"

namespace doppio::audio {

Vector Resample(std::span<const float> samples, double from_rate, double to_rate) {
  if (from_rate == to_rate || samples.empty()) return {samples.begin(), samples.end()};
  const double length = std::round(static_cast<double>(samples.size()) * to_rate / from_rate);
  if (!(length >= 0 && length <= INT32_MAX)) {
    Fail("{} samples at {} Hz would be too many at {} Hz", samples.size(), from_rate, to_rate);
  }
  Vector resampled(static_cast<size_t>(length));
  if (resampled.empty()) return resampled;
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  const soxr_error_t error = soxr_oneshot(from_rate, to_rate, 1, samples.data(), samples.size(), nullptr,
                                          resampled.data(), resampled.size(), nullptr, nullptr, &quality, nullptr);
  if (error != nullptr) Fail("cannot resample from {} to {} Hz: {}", from_rate, to_rate, error);
  return resampled;
}

}  // namespace doppio::audio

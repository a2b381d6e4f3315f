#pragma once

#include <memory>
#include <span>

#include "io/matrix.h"

struct soxr;

namespace doppio::audio {

// Changes the sample rate of one channel, with an anti-aliasing filter and no delay. The result has
// round(size * to_rate / from_rate) samples.
Vector Resample(std::span<const float> samples, double from_rate, double to_rate);

// The same for audio that comes in pieces. The result does not depend on their sizes.
class Resampler {
 public:
  Resampler(int32_t from_rate, int32_t to_rate);

  // Both return the samples that have become ready.
  Vector Accept(std::span<const float> samples);
  Vector Flush();

 private:
  void Convert(const float* samples, size_t count, Vector& out);

  std::unique_ptr<soxr, void (*)(soxr*)> filter_;  // Null if the rates are equal.
  size_t piece_;
  Vector waiting_;
};

}  // namespace doppio::audio

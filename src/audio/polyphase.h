// A resampler without state: each output sample is a dot product of the input around it with one phase of a
// Kaiser-windowed sinc. Any stretch therefore has the same bits as that stretch of the whole, which libsoxr's block
// convolution does not give. It is flat to 87% of the lower Nyquist frequency, and 70 dB down from 103%.
#pragma once

#include <cstdint>
#include <span>

#include "io/matrix.h"

namespace doppio::audio {

class PolyphaseFilter {
 public:
  // `length` is in samples at the lower rate. Half the default halves the work, and doubles the transition band.
  PolyphaseFilter(int32_t from_rate, int32_t to_rate, int32_t length = 64);

  int64_t OutputLength(int64_t input_length) const { return (input_length * up_ + down_ - 1) / down_; }

  // Output sample j needs the input from InputBegin(j) up to InputEnd(j), which may lie beyond the input's ends.
  int64_t InputBegin(int64_t j) const { return j * down_ / up_ + 1 - phases_.cols() / 2; }
  int64_t InputEnd(int64_t j) const { return InputBegin(j) + phases_.cols(); }

  // Computes the output from sample `first` on. `input` begins at InputBegin(first).
  void Apply(const float* input, int64_t first, std::span<float> out) const;

 private:
  int64_t up_;  // The ratio of the rates, in lowest terms
  int64_t down_;
  Matrix phases_;  // up_ rows of taps
};

}  // namespace doppio::audio

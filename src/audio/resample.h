#pragma once

#include <span>

#include "io/matrix.h"

namespace doppio::audio {

// Changes the sample rate of one channel, with an anti-aliasing filter and no delay. The result has
// round(size * to_rate / from_rate) samples.
Vector Resample(std::span<const float> samples, double from_rate, double to_rate);

}  // namespace doppio::audio

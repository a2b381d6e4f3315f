// Small tools that made-up sounds and channels share.
#pragma once

#include <cmath>
#include <span>

#include "audio/samples.h"
#include "base/random.h"

namespace doppio::audio {

inline float DrawBetween(float low, float high, Random& random) { return low + (high - low) * random.Uniform(); }

// Each octave is as likely as any other.
inline float DrawRatio(float low, float high, Random& random) { return low * std::pow(high / low, random.Uniform()); }

inline float GainOf(float decibels) { return std::pow(10.0F, decibels / 20); }

// The root of the mean square.
inline float LevelOf(std::span<const float> samples) {
  return samples.empty() ? 0
                         : static_cast<float>(std::sqrt(SumOfSquares(samples) / static_cast<double>(samples.size())));
}

// Silence stays as it is.
inline void SetLevel(float level, std::span<float> samples) {
  const float now = LevelOf(samples);
  if (now < 1e-20F) return;
  for (float& sample : samples) sample *= level / now;
}

}  // namespace doppio::audio

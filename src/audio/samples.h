// Vectorized passes over audio samples on the 16-bit scale.
#pragma once

#include <cstdint>
#include <span>

namespace doppio::audio {

// Rounds to the nearest, ties to even, and clips.
void RoundToSixteenBits(std::span<const float> samples, int16_t* out);

void Widen(const int16_t* samples, std::span<float> out);

// The largest factor, at most 1, with which no sample would be clipped.
float SixteenBitHeadroom(std::span<const float> samples);

// In double precision.
double SumOfSquares(std::span<const float> samples);

// sum += gain * samples
void AddSamples(float gain, const float* samples, std::span<float> sum);

}  // namespace doppio::audio

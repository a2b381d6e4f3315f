// Between float samples and 16-bit ones, in loops that vectorize.
#pragma once

#include <cstdint>
#include <span>

namespace doppio {

constexpr float kLowestSample = -32768;
constexpr float kHighestSample = 32767;

// Rounds to the nearest, ties to even, and clips.
void RoundToSixteenBits(std::span<const float> samples, int16_t* out);

void Widen(const int16_t* samples, std::span<float> out);

}  // namespace doppio

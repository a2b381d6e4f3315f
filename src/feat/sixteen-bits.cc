#include "feat/sixteen-bits.h"

#include <bit>

namespace doppio {

void RoundToSixteenBits(std::span<const float> samples, int16_t* out) {
  constexpr float kShifter = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits of the mantissa.
  constexpr int32_t kLowest = std::bit_cast<int32_t>(kShifter + kLowestSample);
  constexpr int32_t kHighest = std::bit_cast<int32_t>(kShifter + kHighestSample);
#pragma omp simd
  for (size_t i = 0; i < samples.size(); ++i) {
    const auto bits = std::bit_cast<int32_t>(samples[i] + kShifter);
    const int32_t raised = bits < kLowest ? kLowest : bits;
    out[i] = static_cast<int16_t>(raised > kHighest ? kHighest : raised);
  }
}

void Widen(const int16_t* samples, std::span<float> out) {
#pragma omp simd
  for (size_t i = 0; i < out.size(); ++i) out[i] = samples[i];
}

}  // namespace doppio

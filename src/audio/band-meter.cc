#include "audio/band-meter.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "audio/samples.h"

namespace doppio::audio {

// Goertzel's recurrence, on one Hann window in three.
void BandMeter::Add(const Wave& block) {
  if (sample_rate_ == 0 && block.sample_rate > 0) {
    sample_rate_ = block.sample_rate;
    window_.resize(std::clamp(4 * sample_rate_ / kStep, 1, 1024));
    for (size_t i = 0; i < window_.size(); ++i)
      window_[i] =
          1 - std::cos(2 * std::numbers::pi_v<float> * static_cast<float>(i) / static_cast<float>(window_.size()));
    for (int k = 0; k < kCount; ++k)
      twice_cosine_[k] = static_cast<float>(2 * std::cos(2 * std::numbers::pi * (k + 1) * kStep / sample_rate_));
  }
  const auto size = static_cast<int64_t>(window_.size());
  for (int64_t start = 0; size > 0 && start + size <= block.length(); start += 3 * size) {
    const float* samples = &block.samples.Row(static_cast<int32_t>(frames_++ % block.channels()))[start];
    std::array<float, kCount> last{};
    std::array<float, kCount> before{};
    for (int64_t i = 0; i < size; ++i) {
      const float sample = window_[i] * samples[i];
#pragma omp simd
      for (int k = 0; k < kCount; ++k) {
        const float next = sample + twice_cosine_[k] * last[k] - before[k];
        before[k] = last[k];
        last[k] = next;
      }
    }
    for (int k = 0; k < kCount; ++k)
      power_[k] += last[k] * last[k] + before[k] * before[k] - twice_cosine_[k] * last[k] * before[k];
  }
}

// Speech falls by less than 45 dB from the middle of its band to the top. An empty top has the noise of rounding.
float BandMeter::Top() const {
  constexpr int64_t kFewestFrames = 10;
  const float nyquist = static_cast<float>(sample_rate_) / 2;
  const int count = std::min(kCount, (sample_rate_ / 2 - 1) / kStep);
  if (count < 16 || frames_ < kFewestFrames) return nyquist;
  const double middle = std::accumulate(&power_[3], &power_[12], 0.0) / 9;  // 1 to 3 kHz
  const double rounding = static_cast<double>(frames_) * SumOfSquares(window_);
  if (!(middle > 1e3 * rounding)) return nyquist;
  int k = count;
  while (k > 0 && power_[k - 1] < std::max(3e-5 * middle, rounding)) --k;
  return k == count ? nyquist : static_cast<float>(k * kStep);
}

}  // namespace doppio::audio

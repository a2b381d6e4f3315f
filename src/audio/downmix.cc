#include "audio/downmix.h"

#include <cmath>

#include "audio/samples.h"

namespace doppio::audio {

void Downmixer::Learn(const Wave& block) {
  constexpr double kOpposed = -0.2;  // A correlation. Near 0 the sign hardly matters.
  if (block.channels() <= 1 || block.length() == 0) return;
  channels_.resize(block.channels());
  Vector others(block.samples.Row(0).begin(), block.samples.Row(0).end());
  for (int32_t c = 1; c < block.channels(); ++c) {
    const float* own = block.samples.Row(c).data();
    double own_sum = 0;
    double others_sum = 0;
    double product = 0;
#pragma omp simd reduction(+ : own_sum, others_sum, product)
    for (size_t i = 0; i < others.size(); ++i) {
      own_sum += own[i];
      others_sum += others[i];
      product += double{own[i]} * others[i];
    }
    Channel& channel = channels_[c];  // A constant offset is no sound, so the means are taken out.
    channel.product += product - own_sum * others_sum / block.length();
    channel.own_energy += SumOfSquares(block.samples.Row(c)) - own_sum * own_sum / block.length();
    channel.others_energy += SumOfSquares(others) - others_sum * others_sum / block.length();
    if (channel.product < kOpposed * std::sqrt(std::abs(channel.own_energy * channel.others_energy))) channel.sign = -1;
    if (channel.product >= 0) channel.sign = 1;
    if (c + 1 < block.channels()) AddSamples(channel.sign, own, others);
  }
}

void Downmixer::Mix(Wave& block) const {
  if (block.channels() <= 1) return;
  Matrix mean(1, block.length());
  const float share = 1 / static_cast<float>(block.channels());
  for (int32_t c = 0; c < block.channels(); ++c)
    AddSamples(c < std::ssize(channels_) ? channels_[c].sign * share : share, block.samples.Row(c).data(),
               mean.values());
  block.samples = std::move(mean);
}

}  // namespace doppio::audio

#include "audio/downmix.h"

#include <algorithm>
#include <cmath>

#include "audio/samples.h"

namespace doppio::audio {

// It compares the changes from one sample to the next, in which an offset or a hum hardly counts.
void Downmixer::Learn(const Wave& block, int32_t begin, int32_t end) {
  constexpr double kOpposed = -0.2;  // A correlation. Near 0 the sign hardly matters.
  constexpr double kMemorySeconds = 0.5;
  if (block.channels() <= 1 || end <= begin) return;
  channels_.resize(block.channels());
  const double kept = std::exp((begin - end) / (kMemorySeconds * block.sample_rate));
  Vector mix(block.samples.Row(0).begin() + begin, block.samples.Row(0).begin() + end);
  for (int32_t c = 1; c < block.channels(); ++c) {
    const float* own = block.samples.Row(c).data() + begin;
    const float* others = mix.data();
    float product = 0;
    float own_energy = 0;
    float others_energy = 0;
#pragma omp simd reduction(+ : product, own_energy, others_energy)
    for (int32_t i = 1; i < end - begin; ++i) {
      product += (own[i] - own[i - 1]) * (others[i] - others[i - 1]);
      own_energy += (own[i] - own[i - 1]) * (own[i] - own[i - 1]);
      others_energy += (others[i] - others[i - 1]) * (others[i] - others[i - 1]);
    }
    Channel& channel = channels_[c];
    channel = {channel.sign, kept * channel.product + product, kept * channel.own_energy + own_energy,
               kept * channel.others_energy + others_energy};
    if (channel.product < kOpposed * std::sqrt(channel.own_energy * channel.others_energy)) channel.sign = -1;
    if (channel.product >= 0) channel.sign = 1;
    if (c + 1 < block.channels()) AddSamples(channel.sign, own, mix);
  }
}

void Downmixer::Mix(const Wave& block, int32_t begin, std::span<float> out) const {
  const float share = 1 / static_cast<float>(block.channels());
  for (int32_t c = 0; c < block.channels(); ++c)
    AddSamples(c < std::ssize(channels_) ? channels_[c].sign * share : share, block.samples.Row(c).data() + begin, out);
}

void Downmixer::Mix(Wave& block) const {
  if (block.channels() <= 1) return;
  Matrix mean(1, block.length());
  Mix(block, 0, mean.values());
  block.samples = std::move(mean);
}

// Readers' blocks are multiples of the piece, so they do not show in the result.
void Downmixer::Follow(Wave& block) {
  constexpr int32_t kPiece = 1024;
  if (block.channels() <= 1) return;
  Matrix mean(1, block.length());
  for (int32_t begin = 0, end = 0; begin < block.length(); begin = end) {
    end = begin + std::min(kPiece, block.length() - begin);
    Learn(block, begin, end);
    Mix(block, begin, std::span(mean.values()).subspan(begin, end - begin));
  }
  block.samples = std::move(mean);
}

}  // namespace doppio::audio

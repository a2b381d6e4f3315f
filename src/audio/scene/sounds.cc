#include "audio/scene/sounds.h"

#include <algorithm>
#include <cmath>

#include "audio/scene/channels.h"
#include "audio/scene/shaping.h"

namespace doppio::audio {
namespace {

constexpr float kStrongColour = 18;  // In decibels.

// Goes in straight lines between random values from -1 to 1, so many samples apart.
class Wander {
 public:
  Wander(float period, Random& random) : values_(RandomStream(static_cast<int64_t>(random.Bits()))), period_(period) {}

  float At(int64_t sample) const {
    const double place = static_cast<double>(sample) / period_;
    const auto knot = static_cast<uint64_t>(place);
    return 2 * std::lerp(values_.Uniform(knot), values_.Uniform(knot + 1),
                         static_cast<float>(place - std::floor(place))) -
           1;
  }

 private:
  RandomStream values_;
  float period_;
};

// Slow curves are worked out once in so many samples.
constexpr int64_t kSteadyFor = 16;

void Swell(float rate, Random& random, std::span<float> sound) {
  const float depth = DrawBetween(3, 15, random);
  const Wander level(rate * DrawRatio(0.02F, 1.5F, random), random);
  float gain = 1;
  for (int64_t i = 0; i < std::ssize(sound); ++i) {
    if (i % kSteadyFor == 0) gain = GainOf(depth * level.At(i));
    sound[i] *= gain;
  }
}

// Leaves events that begin at once and die away.
void Strike(float rate, Random& random, std::span<float> sound) {
  const float gap = rate * DrawRatio(0.03F, 1.5F, random);
  const float decay = std::exp(-1 / std::min(gap, rate * DrawRatio(0.002F, 0.2F, random)));
  const float unevenness = random.Uniform();
  const float floor = GainOf(DrawBetween(-60, -20, random));
  float level = floor;
  float wait = std::min(gap, static_cast<float>(sound.size())) * random.Uniform();
  for (float& sample : sound) {
    if (--wait < 0) {
      level += GainOf(-15 * unevenness * random.Uniform());
      wait = gap * (1 + unevenness * DrawBetween(-1, 1, random));
    }
    level = std::max(floor, level * decay);
    sample *= level;
  }
}

// Leaves calls, with pauses between them.
void Gate(float rate, Random& random, std::span<float> sound) {
  const Wander open(rate * DrawRatio(0.1F, 1, random), random);
  const float sharpness = DrawRatio(3, 30, random);
  float gain = 1;
  for (int64_t i = 0; i < std::ssize(sound); ++i) {
    if (i % kSteadyFor == 0) gain = std::clamp(sharpness * open.At(i), 0.003F, 1.0F);
    sound[i] *= gain;
  }
}

// A sawtooth has every harmonic, and a triangle is nearly a pure tone. Both get some breath.
Vector Pitched(int32_t sample_rate, int64_t length, Random& random) {
  const auto rate = static_cast<float>(sample_rate);
  const float pitch = DrawRatio(50, 1200, random) / rate;
  const float octaves = random.Chance(0.3) ? 0 : DrawRatio(0.03F, 0.7F, random);
  const Wander glide(rate * DrawRatio(0.05F, 1, random), random);
  const bool pure = random.Chance(0.25);
  const float breath = GainOf(DrawBetween(-45, -12, random));
  Vector sound = MakeUpHiss(sample_rate, length, random);
  float phase = 0;
  float step = pitch;
  for (int64_t i = 0; i < length; ++i) {
    if (i % kSteadyFor == 0) step = std::min(0.45F, pitch * std::exp2(octaves * glide.At(i)));
    phase += step - (phase + step >= 1 ? 1.0F : 0.0F);
    const float after = std::max(0.0F, 1 - phase / step);  // These round the edge off, against aliasing.
    const float before = std::max(0.0F, 1 - (1 - phase) / step);
    const float wave = pure ? std::abs(4 * phase - 2) - 1 : 2 * phase - 1 + after * after - before * before;
    sound[i] = wave + breath * sound[i];
  }
  Colour(sample_rate, 1.5F * kStrongColour, random, sound);
  return sound;
}

Vector OneSound(int32_t sample_rate, int64_t length, Random& random) {
  const auto rate = static_cast<float>(sample_rate);
  Vector sound = random.Chance(0.35) ? Pitched(sample_rate, length, random) : MakeUpHiss(sample_rate, length, random);
  const int32_t course = random.Integer(0, 3);
  if (course == 1) Swell(rate, random, sound);
  if (course == 2) Strike(rate, random, sound);
  if (course == 3) Gate(rate, random, sound);
  SetLevel(1, sound);
  return sound;
}

}  // namespace

// Real noise mostly falls toward the high frequencies, so two times in three it first passes a leaky sum.
Vector MakeUpHiss(int32_t sample_rate, int64_t length, Random& random) {
  const float keep = random.Chance(2.0 / 3) ? 1 - DrawRatio(0.02F, 0.5F, random) : 0;
  Vector sound(length);
  float sum = 0;
  for (float& sample : sound) sample = sum = keep * sum + random.Uniform() - 0.5F;
  Colour(sample_rate, kStrongColour * random.Uniform(), random, sound);
  SetLevel(1, sound);
  return sound;
}

Vector MakeUpNoise(int32_t sample_rate, int64_t length, Random& random) {
  Vector noise = OneSound(sample_rate, length, random);
  if (random.Chance(0.5)) return noise;
  const float gain = GainOf(-20 * random.Uniform());
  AddSamples(gain, OneSound(sample_rate, length, random).data(), noise);
  SetLevel(1, noise);
  return noise;
}

}  // namespace doppio::audio

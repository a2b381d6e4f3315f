#include "audio/scene/channels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "audio/scene/convolution.h"
#include "audio/scene/shaping.h"

namespace doppio::audio {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

// A filter of the second order, by the bilinear transform. Frequencies are in turns per sample.
class Section {
 public:
  static Section Peak(double frequency, double quality, double gain) {
    const double width = std::sin(kTurn * frequency) / (2 * quality);
    const double middle = -2 * std::cos(kTurn * frequency);
    const double root = std::sqrt(gain);
    return {{1 + width * root, middle, 1 - width * root}, {1 + width / root, middle, 1 - width / root}};
  }

  // Multiplies what is below the frequency by the gain.
  static Section Shelf(double frequency, double gain) {
    const double corner = std::tan(kTurn * frequency / 2);
    const double root = std::sqrt(gain);
    return {{corner * root + 1, corner * root - 1, 0}, {corner / root + 1, corner / root - 1, 0}};
  }

  double Next(double x) {
    constexpr double kAgainstDenormals = 1e-20;
    const double y = above_[0] * x + first_ + kAgainstDenormals;
    first_ = above_[1] * x - below_[1] * y + second_;
    second_ = above_[2] * x - below_[2] * y;
    return y;
  }

 private:
  Section(std::array<double, 3> above, std::array<double, 3> below) : above_(above), below_(below) {
    for (double& value : above_) value /= below[0];
    for (double& value : below_) value /= below[0];
  }

  std::array<double, 3> above_;
  std::array<double, 3> below_;
  double first_ = 0;
  double second_ = 0;
};

}  // namespace

// Echoes begin sparse and grow dense, and the high frequencies die away sooner than the low ones. Beyond a
// second, as in a hall, their energy grows with the time, since the listener is no nearer.
Vector MakeUpRoom(int32_t sample_rate, float longest, Random& random) {
  const auto rate = static_cast<float>(sample_rate);
  const float time = rate * longest * DrawRatio(0.15F, 1, random);  // To fall by 60 dB.
  const float dense_after = rate * DrawBetween(0.02F, 0.08F, random);
  const float smoothing = std::min(1.0F, DrawBetween(4000, 14000, random) / rate);
  const float low_decay = GainOf(-60 / time);
  const float high_decay = GainOf(-60 / (time * DrawBetween(0.4F, 1, random)));
  Vector room(static_cast<size_t>(0.75F * time));
  float low = 0;
  float low_level = 1;
  float high_level = 1;
  for (auto i = static_cast<size_t>(rate * DrawBetween(0.001F, 0.01F, random)); i < room.size(); ++i) {
    const float density = std::clamp(static_cast<float>(i * i) / (dense_after * dense_after), 0.05F, 1.0F);
    const float echo = random.Chance(density) ? DrawBetween(-1, 1, random) / std::sqrt(density) : 0;
    low += smoothing * (echo - low);
    room[i] = (low_level *= low_decay) * low + (high_level *= high_decay) * (echo - low);
  }
  const float hall = std::sqrt(std::max(1.0F, time / rate));
  SetLevel(hall * GainOf(DrawBetween(-10, 8, random)) / std::sqrt(static_cast<float>(room.size())), room);
  for (float& echo : room) echo = std::clamp(echo, -0.9F, 0.9F);
  room[0] = 1;
  return room;
}

void Reverberate(std::span<const float> room, std::span<float> samples) {
  const auto direct = std::max_element(room.begin(), room.end(), [](float a, float b) { return a * a < b * b; });
  const float level = LevelOf(samples);
  Convolve(room, direct - room.begin(), samples);
  SetLevel(level, samples);
}

void Colour(int32_t sample_rate, float decibels, Random& random, std::span<float> samples) {
  const auto rate = static_cast<float>(sample_rate);
  const auto peak = [&] {
    const float frequency = DrawRatio(100 / rate, 0.45F, random);
    const float quality = DrawRatio(0.5F, 2, random);
    return Section::Peak(frequency, quality, GainOf(DrawBetween(-decibels, decibels, random)));
  };
  const float corner = DrawRatio(200 / rate, 0.25F, random);
  Section shelf = Section::Shelf(corner, GainOf(DrawBetween(-decibels, decibels, random)));
  Section a = peak();
  Section b = peak();
  Section c = peak();
  const float level = LevelOf(samples);
  for (float& sample : samples) sample = static_cast<float>(c.Next(b.Next(a.Next(shelf.Next(sample)))));
  SetLevel(level, samples);
}

// The difference of two sincs, under a Blackman window.
void PassThroughTelephone(int32_t sample_rate, Random& random, std::span<float> samples) {
  const double top = std::min(0.5, double{DrawBetween(3400, 3900, random)} / sample_rate);
  const double bottom = random.Chance(0.5) ? double{DrawBetween(100, 350, random)} / sample_rate : 0;
  const int32_t center = sample_rate / 100;
  Vector response(2 * center + 1);
  for (int32_t i = -center; i <= center; ++i) {
    const double angle = kTurn * i / (2 * center + 2);
    const double ideal =
        i == 0 ? 2 * (top - bottom) : 2 * (std::sin(kTurn * top * i) - std::sin(kTurn * bottom * i)) / (kTurn * i);
    response[center + i] = static_cast<float>(ideal * (0.42 + 0.5 * std::cos(angle) + 0.08 * std::cos(2 * angle)));
  }
  Convolve(response, center, samples);
}

}  // namespace doppio::audio

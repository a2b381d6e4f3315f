// Made-up rooms, microphones, telephone lines and noises.

#include <numbers>

#include "audio/scene/channels.h"
#include "audio/scene/convolution.h"
#include "audio/scene/shaping.h"
#include "audio/scene/sounds.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

Vector UniformSamples(size_t count, Random& random) {
  Vector samples(count);
  for (float& sample : samples) sample = random.Uniform() - 0.5F;
  return samples;
}

TEST(Scene, ConvolutionIsTheDirectSum) {
  Random random(1);
  for (const auto [taps, center, length] :
       {std::array{1, 0, 1}, {5, 4, 3}, {321, 160, 5000}, {2000, 7, 700}, {64, 0, 4097}}) {
    const Vector response = UniformSamples(taps, random);
    const Vector input = UniformSamples(length, random);
    Vector output = input;
    audio::Convolve(response, center, output);
    for (int t = 0; t < length; ++t) {
      double sum = 0;
      for (int k = std::max(0, t + center - length + 1); k < std::min(taps, t + center + 1); ++k)
        sum += response[k] * input[t + center - k];
      ASSERT_NEAR(output[t], sum, 1e-4) << taps << " taps, at " << t;
    }
  }
}

TEST(Scene, ATelephonePassesItsBandAlone) {
  Random random(2);
  const auto gain_at = [&](double frequency) {
    Vector tone(4000);
    for (int t = 0; t < 4000; ++t) tone[t] = static_cast<float>(std::sin(2 * std::numbers::pi * frequency * t / 16000));
    audio::PassThroughTelephone(16000, random, tone);
    return audio::LevelOf(std::span(tone).subspan(400, 3200)) * std::numbers::sqrt2;
  };
  for (int draw = 0; draw < 10; ++draw) {
    for (const double frequency : {600, 1500, 3100}) EXPECT_NEAR(gain_at(frequency), 1, 0.01);
    for (const double frequency : {4200, 7000}) EXPECT_LT(gain_at(frequency), 1e-3);
  }
}

TEST(Scene, ARoomKeepsTheTimeAndTheLevelAndDiesAway) {
  Random random(3);
  for (int draw = 0; draw < 10; ++draw) {
    Vector click(16000);
    click[1000] = 100;
    const float level = audio::LevelOf(click);
    audio::Reverberate(audio::MakeUpRoom(16000, 1, random), click);
    EXPECT_EQ(std::max_element(click.begin(), click.end()) - click.begin(), 1000);
    EXPECT_NEAR(audio::LevelOf(click), level, 1e-3);
    const auto level_from = [&](int first) { return audio::LevelOf(std::span(click).subspan(first, 800)); };
    EXPECT_GT(level_from(1001), 1000 * level_from(0));
    EXPECT_GT(level_from(1001), 10 * level_from(9000));
  }
}

// By Schroeder's integral, as three times the fall from -5 to -25 dB.
double ReverberationTime(std::span<const float> room, int32_t rate) {
  const double total = audio::SumOfSquares(room.subspan(1));
  double left = total;
  int32_t falling = 0;
  for (const float echo : room.subspan(1)) {
    left -= double{echo} * echo;
    falling += left < total * std::pow(10, -0.5) && left > total * std::pow(10, -2.5) ? 1 : 0;
  }
  return 3.0 * falling / rate;
}

TEST(Scene, RoomsReverberateForUpToTheLongestTime) {
  Random random(5);
  for (const float longest : {1.0F, 2.5F}) {
    std::vector<double> shares(60);
    for (double& share : shares) share = ReverberationTime(audio::MakeUpRoom(8000, longest, random), 8000) / longest;
    EXPECT_NEAR(std::ranges::max(shares), 0.9, 0.15);
    EXPECT_NEAR(std::ranges::min(shares), 0.15, 0.05);
  }
}

TEST(Scene, HallsHaveMoreEchoThanRooms) {
  const auto most_decibels = [](float longest) {
    Random random(6);
    double most = 0;
    for (int draw = 0; draw < 300; ++draw)
      most = std::max<double>(most, audio::SumOfSquares(audio::MakeUpRoom(4000, longest, random)) - 1);
    return 10 * std::log10(most);
  };
  EXPECT_NEAR(most_decibels(1), 7.8, 0.3);
  EXPECT_NEAR(most_decibels(4), 13, 1);
}

TEST(Scene, SoundsHaveTheirLevelAtAnyRateAndLength) {
  Random random(4);
  for (int draw = 0; draw < 200; ++draw) {
    const int32_t rate = std::array{4000, 8000, 16000, 44100}[draw % 4];
    const int32_t length = draw % 5 == 0 ? draw : rate;
    Vector noise = audio::MakeUpNoise(rate, length, random);
    ASSERT_EQ(noise.size(), length);
    audio::Colour(rate, 9, random, noise);
    ASSERT_LE(audio::LevelOf(noise), 1.001) << draw;
    if (length == rate) {
      ASSERT_GE(audio::LevelOf(noise), 0.999) << draw;
    }
  }
}

}  // namespace
}  // namespace doppio::testing

#include <numbers>

#include "audio/noise/noise-mixer.h"
#include "audio/samples.h"
#include "support/context.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

audio::Wave Mono(const Vector& samples, int32_t rate = 16000) {
  return {rate, Matrix(1, static_cast<int32_t>(samples.size()), samples)};
}

class Noise : public ::testing::Test {
 protected:
  // Returns the rspecifier.
  std::string List(const std::vector<audio::Wave>& noises) const {
    std::string script;
    for (size_t i = 0; i < noises.size(); ++i) {
      script += fmt::format("n{} {}\n", i,
                            work_.Write(fmt::format("{}.wav", i), WavBytes(noises[i].samples, noises[i].sample_rate)));
    }
    return "scp:" + work_.Write("noise.scp", script);
  }

  // Tries seeds until one draws this offset.
  void ExpectMix(const Vector& noise, const audio::NoiseMixOptions& options, int64_t offset, double gain,
                 const Vector& expected) const {
    audio::NoiseBank bank({}, List({Mono(noise)}), {});
    audio::NoiseMixer mixer(options, bank);
    for (int seed = 0; seed < 100; ++seed) {
      audio::Wave speech = Mono({3000, -4000, 0, 5000});
      const std::vector<audio::AddedNoise> added = mixer.Mix(RandomStream(seed), speech);
      if (added.empty() || added[0].offset != offset) continue;
      EXPECT_NEAR(added[0].gain, gain, 1e-6);
      EXPECT_LT(RelativeError(speech.samples.values(), expected), 1e-7);
      return;
    }
    FAIL() << "offset " << offset << " was never drawn";
  }

  Workspace work_;
};

TEST_F(Noise, WorkedExamples) {
  const Vector noise{100, -100, 200, -200, 1000, -1000};
  ExpectMix(noise, {.min_snr = 10, .max_snr = 10}, 0, 7.071068, {3707.106781, -4707.106781, 1414.213562, 3585.786438});
  ExpectMix(noise, {.min_snr = 10, .max_snr = 10, .rms = "file"}, 0, 1.889822,
            {3188.982237, -4188.982237, 377.964473, 4622.035527});
  ExpectMix({100, -200, 300}, {.min_snr = 0, .max_snr = 0}, 2, 14.744196,
            {7423.258685, -2525.580438, -2948.839123, 9423.258685});
}

TEST_F(Noise, ResamplingKeepsTheBandAndRemovesWhatWouldAlias) {
  for (const auto& [from, to] : {std::pair{44100, 16000}, {48000, 8000}, {8000, 16000}, {22050, 16000}}) {
    for (const double share : {0.1, 0.87, 1.03, 1.3}) {  // Of the lower Nyquist frequency
      const double hertz = share * std::min(from, to) / 2;
      if (2 * hertz > from) continue;
      audio::Samples16 tone(from / 10);
      for (int i = 0; i < from / 10; ++i)
        tone[i] = std::lround(3e4 * std::sin(2 * std::numbers::pi * hertz * i / from));
      audio::ClipConverter converter;
      const audio::Samples16 out = audio::LoadSamples(*converter.Convert(audio::ViewSamples(tone, from), to), 100, 600);
      double worst = 0;
      for (int i = 0; i < 600; ++i) {
        const double expected = share < 1 ? 3e4 * std::sin(2 * std::numbers::pi * hertz * (100 + i) / to) : 0;
        worst = std::max(worst, std::abs(out[i] - expected));
      }
      EXPECT_LT(20 * std::log10(worst / 3e4), -70) << from << " " << to << " " << share;
    }
  }
}

TEST_F(Noise, AnExcerptResampledAloneEqualsThatStretchOfTheWhole) {
  audio::NoiseCounters counters;
  const auto set = audio::NoiseSet::Open(List({Mono(SpeechLikeSamples(100000, 1), 44100)}), -1, counters);
  audio::ClipConverter converter;
  const auto clip = converter.Convert(set->OpenClip(0), 16000);
  const audio::Samples16 whole = audio::LoadSamples(*clip, 0, clip->length());
  ASSERT_EQ(whole.size(), 36282U);
  for (const auto& [start, count] : {std::pair{1, 5}, {30001, 6281}, {777, 20000}, {20770, 3}}) {
    EXPECT_TRUE(audio::LoadSamples(*clip, start, count) ==
                audio::Samples16(whole.begin() + start, whole.begin() + start + count))
        << start;
  }
}

TEST_F(Noise, SilenceIsLeftAloneOrRedrawn) {
  audio::NoiseBank bank({}, List({Mono(Vector(50)), Mono(Vector(50, 9))}), {});
  audio::NoiseMixer mixer({.probability = 1}, bank);
  audio::Wave silent = Mono(Vector(20));
  EXPECT_TRUE(mixer.Mix({}, silent).empty());
  EXPECT_EQ(silent.samples, Matrix(1, 20));
  for (int seed = 0; seed < 20; ++seed) {
    audio::Wave speech = Mono(Vector(20, 100));
    EXPECT_EQ(mixer.Mix(RandomStream(seed), speech).at(0).key, "n1");
  }
}

TEST_F(Noise, ChannelsShareOneGain) {
  const std::string list = List({{16000, Matrix(2, 2, {30, 30, -10, -10})}});
  for (const auto& [channel, gain] : {std::pair{-1, 50.0}, {0, 50.0 / 3}}) {
    audio::NoiseBank bank({.noise_channel = channel}, list, {});
    audio::Wave speech{16000, Matrix(2, 2, {700, 700, 100, 100})};  // Their joint rms is 500.
    EXPECT_NEAR(audio::NoiseMixer({.min_snr = 0, .max_snr = 0, .probability = 1}, bank).Mix({}, speech).at(0).gain,
                gain, 1e-9);
    EXPECT_LT(RelativeError(speech.samples, Matrix(2, 2, {1200, 1200, 600, 600})), 1e-7);
  }
}

TEST_F(Noise, ConcatJoinsFilesAndNormalizingKeepsThePower) {
  audio::NoiseBank bank({}, List({Mono(Vector(3, 10)), Mono(Vector(3, -10))}), {});
  audio::Wave speech = Mono(Vector(90, 1000));
  audio::NoiseMixer({.probability = 1, .short_noise = "concat", .normalize_output = true}, bank).Mix({}, speech);
  const auto [low, high] = std::minmax_element(speech.samples.data(), speech.samples.data() + 90);
  EXPECT_LT(*low, *high);
  EXPECT_NEAR(audio::SumOfSquares(speech.samples.values()) / 90, 1e6, 1);
}

TEST_F(Noise, DrawsAreUniformAndConcurrentMissesLoadOnce) {
  audio::NoiseBank bank({}, List(std::vector(4, Mono(SpeechLikeSamples(3000, 1), 22050))), {});
  audio::NoiseMixer mixer({.min_snr = 10, .max_snr = 20, .probability = 0.25}, bank);
  std::vector<std::vector<audio::AddedNoise>> added(4000);
  const ScopedThreads threads(4);
  ParallelForEach(4000, [&](int64_t i) {
    audio::Wave speech = Mono(Vector(50, 100));
    added[i] = mixer.Mix(RandomStream(i), speech);
  });
  std::erase_if(added, [](const auto& noises) { return noises.empty(); });
  const auto share = [&](auto has) { return 1.0 * std::count_if(added.begin(), added.end(), has) / added.size(); };
  EXPECT_NEAR(added.size(), 1000, 100);
  EXPECT_NEAR(share([](const auto& noises) { return noises[0].snr < 13; }), 0.3, 0.05);
  EXPECT_NEAR(share([](const auto& noises) { return noises[0].key == "n3"; }), 0.25, 0.05);
  EXPECT_EQ(bank.counters().decodes, 4);
  EXPECT_EQ(bank.counters().hits, bank.counters().requests - 4);
}

TEST_F(Noise, ThePoolReadsInOrderAndReachesEveryFile) {
  audio::NoiseBank bank({.cache_mb = 1, .access = "pool"}, List(std::vector(8, Mono(Vector(180000, 5)))), {});
  std::map<std::string, int> seen;
  Random random(1);
  for (int rotation = 0; rotation < 17; ++rotation) {  // 8 of the 24 blocks fit.
    bank.RotatePool(16000);
    EXPECT_LE(bank.bytes_held(), 1000000);
    for (int i = 0; i < 50; ++i) ++seen[bank.key(bank.Draw(16000, random))];
  }
  EXPECT_EQ(seen.size(), 8U);
  EXPECT_EQ(bank.counters().bytes_read, 8 * (360000 + 44));
  EXPECT_EQ(bank.counters().seeks, 8);
}

}  // namespace
}  // namespace doppio::testing

#include "feat/perturb-speed.h"

#include <numbers>
#include <set>

#include "feat/feature-options.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

audio::Wave Tone(int32_t sample_rate, int32_t length, double cycles) {
  audio::Wave wave{sample_rate, Matrix(1, length)};
  for (int32_t i = 0; i < length; ++i) wave.samples(0, i) = 1000 * std::sin(2 * std::numbers::pi * cycles * i / length);
  return wave;
}

TEST(PerturbToAllowedLength, GivesFewLengthsNearTheRequestedSpeed) {
  for (const int32_t rate : {8000, 22050}) {
    std::set<int32_t> lengths;
    for (int32_t length = rate; length < 2 * rate; length += rate / 23) {
      const audio::Wave wave = feat::PerturbToAllowedLength(Tone(rate, length, 100), 1.1, {});
      const int32_t frames = feat::FrameOptions{static_cast<float>(rate)}.NumFrames(wave.length());
      EXPECT_EQ(frames % 3, 0);
      EXPECT_NEAR(static_cast<double>(length) / wave.length(), 1.1, 0.08);
      lengths.insert(frames);
    }
    EXPECT_LE(lengths.size(), 7);  // 1.12^6 is about 2.
  }
}

TEST(PerturbToAllowedLength, KeepsTheWaveform) {
  const audio::Wave wave = feat::PerturbToAllowedLength(Tone(16000, 20000, 300), 0.9, {});
  EXPECT_LT(RelativeError(wave.samples, Tone(16000, wave.length(), 300).samples), 1e-2);
}

}  // namespace
}  // namespace doppio::testing

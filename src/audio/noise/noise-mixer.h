// Adds background noise to speech: y = x + g e, with g = rms(x) / rms(reference) * 10^(-SNR / 20).
//
// What is drawn for an utterance depends only on the seed, the epoch and its key.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "audio/noise/noise-bank.h"
#include "audio/wave.h"
#include "base/error.h"

namespace doppio::audio {

struct NoiseMixOptions {
  float min_snr = 3;
  float max_snr = 30;
  float probability = 0.5;
  int32_t num_noises = 1;
  std::string rms = "excerpt";
  std::string short_noise = "wrap";
  bool normalize_output = false;

  // If set, it hears of each recording that cannot be read, and another is drawn. Several threads may call it.
  std::function<void(const Error&)> on_unreadable;
};

struct AddedNoise {
  std::string key;
  int64_t offset;  // In samples at the speech's rate
  double gain;
  double snr;
};

class NoiseMixer {
 public:
  NoiseMixer(NoiseMixOptions options, NoiseBank& bank);

  // The stream that belongs to one utterance in one epoch.
  static RandomStream StreamFor(int32_t srand, int32_t epoch, std::string_view key) {
    return RandomStream(srand).Fork("noise").Fork(epoch).Fork(key);
  }

  // Every channel gets the same noise, with one gain from their joint power. Nothing is clipped, and silent speech
  // stays as it is. Safe to call from several threads.
  std::vector<AddedNoise> Mix(RandomStream stream, Wave& speech);

  // Puts noise in the place of one channel of sound, unless all that is drawn is silent.
  void Replace(Random& random, Wave& sound);

  // How often a noise was left out because every draw for it was silent, or unreadable.
  int64_t silent_noises() const { return silent_noises_; }

 private:
  struct Excerpt {
    std::string key;
    int64_t offset;
    double reference_power;
  };

  std::optional<Excerpt> TryExcerpt(int32_t sample_rate, Random& random, std::span<float> out);
  std::optional<Excerpt> DrawExcerpt(int32_t sample_rate, Random& random, std::span<float> out);
  void FillFromShortClip(Clip& clip, int64_t offset, Random& random, std::span<float> out);

  NoiseMixOptions options_;
  NoiseBank& bank_;
  std::atomic<int64_t> silent_noises_ = 0;
};

}  // namespace doppio::audio

// The conditions that real recordings come in, brought about in a training utterance.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "audio/noise/noise-mixer.h"
#include "fit/data/epoch-plan.h"
#include "fit/data/losses.h"

namespace doppio::fit {

// Several threads may use it.
class Conditions {
 public:
  // The options and the losses must outlive this. A missing noise or room is an Error, unless the run is resuming.
  Conditions(const AugmentOptions& options, int32_t sample_rate, Losses& losses, bool resuming);

  // Padding or the loss of the speech, a room, noise, a microphone and a telephone, in that order. Returns what it has
  // done, in words.
  std::vector<std::string> Apply(const Augmentation& drawn, audio::Wave& wave) const;

  // Of a fixed sample of the recordings of noise and rooms, or nothing if some cannot be read. It is an Error if most
  // of them cannot, or all are silent.
  std::optional<Digest> RecordingsDigest() const;

  // How often there should have been noise, and was none.
  int64_t silent_noises() const { return mixer_ ? mixer_->silent_noises() : 0; }

 private:
  void Pad(const Augmentation& drawn, audio::Wave& wave) const;
  void RemoveSpeech(Random random, std::span<float> samples) const;
  std::string PutInRoom(Random random, std::span<float> samples) const;
  std::string AddNoise(RandomStream random, float speech_level, audio::Wave& wave) const;
  bool Probe(audio::NoiseBank& bank, const std::string& name, double least_power, Digest& digest) const;

  const AugmentOptions& options_;
  int32_t rate_;
  Losses& losses_;
  std::unique_ptr<audio::NoiseBank> noises_;
  std::unique_ptr<audio::NoiseBank> rooms_;
  std::unique_ptr<audio::NoiseMixer> mixer_;
};

}  // namespace doppio::fit

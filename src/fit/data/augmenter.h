// Makes an utterance's input for one epoch: speed, noise, volume, features, normalization and masks, in that order.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "audio/noise/noise-mixer.h"
#include "audio/polyphase.h"
#include "fit/data/epoch-plan.h"
#include "fit/data/losses.h"

namespace doppio::fit {

// Several threads may use it, each with its own reader.
class Augmenter {
 public:
  // All arguments must outlive this. A missing noise file is an Error, unless the run is resuming.
  Augmenter(const AugmentOptions& options, const EpochPlanner& planner, const feat::FrontEnd& front_end,
            const feat::SpeakerStats& speakers, Losses& losses, bool resuming);

  struct Input {
    Matrix features;
    std::string noise;  // What was mixed in, in words.
  };
  // Nothing if the utterance has been lost.
  std::optional<Input> Apply(const Item& item, const Augmentation& augmentation, data::UtteranceReader& reader) const;

  // Of a fixed sample of the noise recordings, or nothing if some cannot be read. It is an Error if most of them
  // cannot, or all are silent.
  std::optional<Digest> NoiseDigest() const;

  // How often there should have been noise, and was none.
  int64_t silent_noises() const { return mixer_ ? mixer_->silent_noises() : 0; }

  Losses& losses() const { return losses_; }

 private:
  void ChangeSpeed(int32_t speed, audio::Wave& wave) const;
  void Mask(Random random, Matrix& features) const;

  const AugmentOptions& options_;
  const feat::FrontEnd& front_end_;
  const feat::SpeakerStats& speakers_;
  Losses& losses_;
  std::map<int32_t, audio::PolyphaseFilter> filters_;  // By speed.
  std::unique_ptr<audio::NoiseBank> bank_;
  std::unique_ptr<audio::NoiseMixer> mixer_;
};

}  // namespace doppio::fit

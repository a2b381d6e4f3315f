// Makes an utterance's input for one epoch: speed, noise, volume, features, normalization and masks, in that order.
#pragma once

#include <map>
#include <memory>

#include "audio/noise/noise-mixer.h"
#include "audio/polyphase.h"
#include "fit/data/epoch-plan.h"

namespace doppio::fit {

// Several threads may use it, each with its own reader.
class Augmenter {
 public:
  // The front end and the statistics must outlive this.
  Augmenter(const AugmentOptions& options, const EpochPlanner& planner, const feat::FrontEnd& front_end,
            const feat::SpeakerStats& speakers);

  struct Input {
    Matrix features;
    std::string noise;  // What was mixed in, in words.
  };
  Input Apply(const Item& item, const Augmentation& augmentation, data::UtteranceReader& reader) const;

  // Of a fixed sample of the noise recordings, which shows early that they can be read.
  Digest NoiseDigest() const;

 private:
  void ChangeSpeed(int32_t speed, audio::Wave& wave) const;
  void Mask(Random random, Matrix& features) const;

  const AugmentOptions& options_;
  const feat::FrontEnd& front_end_;
  const feat::SpeakerStats& speakers_;
  std::map<int32_t, audio::PolyphaseFilter> filters_;  // By speed.
  std::unique_ptr<audio::NoiseBank> bank_;
  std::unique_ptr<audio::NoiseMixer> mixer_;
};

}  // namespace doppio::fit

// Makes an utterance's input for one epoch: speed, conditions, volume, features, warps, i-vectors, normalization and
// masks, in that order.
#pragma once

#include <map>
#include <optional>

#include "audio/polyphase.h"
#include "fit/data/conditions.h"

namespace doppio::fit {

// Several threads may use it, each with its own reader.
class Augmenter {
 public:
  // All arguments must outlive this. `resuming` is for Conditions.
  Augmenter(const AugmentOptions& options, const EpochPlanner& planner, const feat::FrontEnd& front_end,
            const feat::SpeakerStats& speakers, const InitialModel* initial, Losses& losses, bool resuming);

  struct Input {
    Matrix features;
    std::vector<std::string> conditions;  // In words.
    feat::Ivectors ivectors;              // From the initial model's extractor, if it has one.

    // Those, or else the table's.
    feat::Ivectors IvectorsOf(const Item& item, data::IvectorLookup& table) const {
      return ivectors.rows.empty() ? table.Get(item.source.id) : ivectors;
    }
  };
  // Nothing if the utterance has been lost.
  std::optional<Input> Apply(const Item& item, const Augmentation& augmentation, data::UtteranceReader& reader) const;

  const Conditions& conditions() const { return conditions_; }
  Losses& losses() const { return losses_; }

 private:
  void ChangeSpeed(int32_t speed, audio::Wave& wave) const;
  feat::Ivectors ExtractIvectors(const Matrix& features, const Augmentation& augmentation) const;
  void Warp(const Augmentation& augmentation, Matrix& features) const;
  void Mask(Random random, Matrix& features) const;

  const AugmentOptions& options_;
  const feat::FrontEnd& front_end_;
  const feat::SpeakerStats& speakers_;
  const InitialModel* initial_;
  Losses& losses_;
  std::map<int32_t, audio::PolyphaseFilter> filters_;  // By speed.
  Conditions conditions_;
};

}  // namespace doppio::fit

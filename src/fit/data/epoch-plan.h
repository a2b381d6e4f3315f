// What an epoch will do, worked out before any audio is read. Everything here is a pure function of the seed, the epoch
// and the corpus's lists, so every process of a run, and a run that resumes, comes to the same plan.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/random.h"
#include "fit/data/corpus.h"

namespace doppio::fit {

// What happens to one utterance in one epoch. It depends on no other utterance.
struct Augmentation {
  static constexpr int32_t kUnitSpeed = 40;

  int32_t speed = kUnitSpeed;  // In fortieths.
  float gain = 1;
  int32_t shift = 0;  // Frames by which the input moves, so that subsampling keeps other ones.
  bool masked = false;
  bool speechless = false;           // Whether other sounds take the place of the speech, so that there are no words.
  std::array<int32_t, 2> padding{};  // Samples before and after.
  RandomStream random;               // For all that the plan need not know.
  int32_t frames = 0;                // That result.
  bool clean = true;                 // Whether it is spared the conditions, and even noise.
  float warp = 0;                    // The strength.
};

struct PlannedMinibatch {
  int32_t epoch = 0;           // kNoEpoch for no augmentation.
  std::vector<int32_t> items;  // In order of length.
  int64_t frames = 0;          // Without padding.
};

struct Pacing {
  static constexpr int32_t kSmallMinibatch = 4000;

  int32_t frames_per_minibatch = kSmallMinibatch;

  // A flat start must find the alignment by itself, and on long, noisy utterances it may never do so. So the first
  // epochs take the short ones first, in small minibatches, and without masks, warps or the conditions of recordings.
  int32_t easy_epochs = 0;
  float masked_share = 0.25F;  // Unless the options give it.
  float warp = 0;
};

class EpochPlanner {
 public:
  static constexpr int32_t kNoEpoch = -1;

  EpochPlanner(const FitOptions& options, const feat::FrameOptions& framing, int32_t frame_subsampling_factor,
               Pacing pacing = {})
      : options_(options), framing_(framing), factor_(frame_subsampling_factor), pacing_(pacing) {}

  Augmentation Draw(const Item& item, int32_t epoch) const;

  // Each item once, in minibatches of similar lengths, which come in random order unless the epoch is easy.
  std::vector<PlannedMinibatch> Plan(std::span<const Item> items, int32_t epoch) const;

  // The speeds are those within this many fortieths of 1.
  int32_t SpeedRange() const;

  // The fewest frames that any epoch may give the utterance.
  int32_t FewestFrames(const Item& item) const;

  // The shares of the utterances with audio that get padding, and that lose their speech.
  float PaddedShare() const { return options_.augment.ShareOf(options_.augment.padded); }
  float SpeechlessShare() const { return std::min(0.5F, options_.augment.ShareOf(options_.augment.speechless)); }

 private:
  int32_t FramesAt(const Item& item, int32_t speed, int32_t padding = 0) const;
  void DrawConditions(Random random, Augmentation& drawn) const;

  const FitOptions& options_;
  feat::FrameOptions framing_;
  int32_t factor_;
  Pacing pacing_;
};

}  // namespace doppio::fit

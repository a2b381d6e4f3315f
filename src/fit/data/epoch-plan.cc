#include "fit/data/epoch-plan.h"

#include <algorithm>
#include <cmath>

#include "base/integer-math.h"

namespace doppio::fit {

int32_t EpochPlanner::SpeedRange() const {
  return static_cast<int32_t>(std::lround(options_.augment.speed * Augmentation::kUnitSpeed));
}

int32_t EpochPlanner::FramesAt(const Item& item, int32_t speed, int32_t padding) const {
  if (item.samples == 0) return item.frames;
  return framing_.NumFrames(CeilDiv<int64_t>(item.samples * Augmentation::kUnitSpeed, speed) + padding);
}

int32_t EpochPlanner::FewestFrames(const Item& item) const {
  return std::max(FramesAt(item, Augmentation::kUnitSpeed + SpeedRange()), item.min_frames);
}

// The network sees hardly further than the longest padding, so more would teach it nothing.
void EpochPlanner::DrawConditions(Random random, Augmentation& drawn) const {
  constexpr float kMostAttenuation = 40;   // In decibels.
  constexpr double kLongestPadding = 0.6;  // In seconds.
  if (random.Chance(options_.augment.ShareOf(options_.augment.quiet)))
    drawn.gain *= std::pow(10.0F, -kMostAttenuation * random.Uniform() / 20);
  drawn.speechless = random.Chance(SpeechlessShare());
  if (drawn.speechless || !random.Chance(PaddedShare())) return;
  for (int32_t& samples : drawn.padding)
    samples = random.Integer(0, static_cast<int32_t>(kLongestPadding * framing_.sample_frequency));
}

Augmentation EpochPlanner::Draw(const Item& item, int32_t epoch) const {
  if (epoch == kNoEpoch) return {.frames = item.frames};
  const RandomStream random = RandomStream(options_.srand).Fork("augmentation").Fork(epoch).Fork(item.source.id);
  const float masked_share = options_.augment.spec_augment < 0 ? pacing_.masked_share : options_.augment.spec_augment;
  Augmentation drawn{.shift = random.Integer(0, 0, factor_ - 1) - (factor_ - 1) / 2,
                     .masked = epoch >= pacing_.easy_epochs && random.Uniform(1) < masked_share,
                     .random = random.Fork("rest"),
                     .clean = epoch < pacing_.easy_epochs};
  if (item.samples > 0) {
    drawn.gain = std::pow(10.0F, options_.augment.volume * (2 * random.Uniform(2) - 1) / 20);
    drawn.speed += random.Integer(3, -SpeedRange(), SpeedRange());
    while (FramesAt(item, drawn.speed) < item.min_frames) --drawn.speed;
    if (!drawn.clean) {
      drawn.warp = pacing_.warp;
      DrawConditions(Random(random.Fork("conditions")), drawn);
    }
  }
  drawn.frames = FramesAt(item, drawn.speed, drawn.padding[0] + drawn.padding[1]);
  return drawn;
}

std::vector<PlannedMinibatch> EpochPlanner::Plan(std::span<const Item> items, int32_t epoch) const {
  constexpr size_t kMostSequences = 256;
  Random random(RandomStream(options_.srand).Fork("minibatches").Fork(epoch));
  std::vector<std::pair<int32_t, int32_t>> lengths;  // And items.
  lengths.reserve(items.size());
  for (int32_t i = 0; i < std::ssize(items); ++i) lengths.emplace_back(Draw(items[i], epoch).frames, i);
  random.Shuffle(lengths);
  std::stable_sort(lengths.begin(), lengths.end(), [](auto a, auto b) { return a.first < b.first; });

  const bool easy = epoch != kNoEpoch && epoch < pacing_.easy_epochs;
  const int32_t most_frames =
      easy ? std::min(pacing_.frames_per_minibatch, Pacing::kSmallMinibatch) : pacing_.frames_per_minibatch;
  std::vector<PlannedMinibatch> plan;
  for (const auto& [frames, item] : lengths) {
    const size_t count = plan.empty() ? kMostSequences : plan.back().items.size();
    if (count == kMostSequences || static_cast<int64_t>(count + 1) * frames > most_frames) {
      plan.push_back({epoch});
    }
    plan.back().items.push_back(item);
    plan.back().frames += frames;
  }
  if (!easy) random.Shuffle(plan);
  return plan;
}

}  // namespace doppio::fit

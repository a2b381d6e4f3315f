#include "nnet3/component/spec-augment.h"

#include <array>

#include "cudamatrix/elementwise.h"

namespace doppio::nnet3 {
namespace {

constexpr int32_t kMostMasks = 1000;

// The paper's policies: LibriSpeech basic and double, Switchboard mild and strong.
struct Policy {
  std::string_view name;
  int32_t time_warp;
  MaskAxis frequency;
  MaskAxis time;
};

constexpr std::array<Policy, 4> kPolicies{{
    {"LB", 80, {1, 1, 27}, {1, 1, 100}},
    {"LD", 80, {2, 1, 27}, {2, 1, 100}},
    {"SM", 40, {2, 1, 15}, {2, 0.2F, 70}},
    {"SS", 40, {2, 1, 27}, {2, 0.2F, 70}},
}};

}  // namespace

void SpecAugmentRecord::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Number of frequency bins").Required().Dimension();
  f.Key(policy, "policy", "Presets the masks and the warp; other keys win").OneOf({"LB", "LD", "SM", "SS"});
  f.Add(rule.frequency.masks, "freq-masks", "<FreqMasks>", "Number of frequency masks").Between(0, kMostMasks);
  f.Add(rule.frequency.max_proportion, "freq-max-proportion", "<FreqMaxProportion>",
        "Widest one, as a share of the bins")
      .Between(0, 1);
  f.Add(rule.frequency.max_width, "freq-max-bins", "<FreqMaxBins>", "Widest one, in bins; -1 for no limit").AtLeast(-1);
  f.Add(rule.time.masks, "time-masks", "<TimeMasks>", "Number of time masks").Between(0, kMostMasks);
  f.Add(rule.time.max_proportion, "time-max-proportion", "<TimeMaxProportion>",
        "Longest one, as a share of the sequence")
      .Between(0, 1);
  f.Add(rule.time.max_width, "time-max-frames", "<TimeMaxFrames>", "Longest one, in frames; -1 for no limit")
      .AtLeast(-1);
  f.Add(rule.time_masks_per_frame, "time-masks-per-frame", "<TimeMasksPerFrame>",
        "If above 0, the number of time masks is this times the length, up to 20")
      .Between(0, 1);
  f.Add(rule.mask_value, "mask-value", "<MaskValue>", "What masked cells get");
  f.Add(mask_fill, "mask-fill", "<MaskFill>", "constant: mask-value; mean: the sequence's mean")
      .OneOf({"constant", "mean"});
  f.Add(rule.probability, "probability", "<Probability>", "Chance that a sequence is augmented").Between(0, 1);
  f.Add(rule.time_warp, "time-warp", "<TimeWarp>", "Most frames by which the warp moves one point").Between(0, kMaxDim);
  f.Add(sampling, "sampling", "<Sampling>", "How widths and starts are drawn")
      .OneOf({"inclusive", "nemo", "nemo-legacy"});
  f.Add(test_mode, "test-mode", "<TestMode>", "Pass the input unchanged");
}

void SpecAugmentRecord::Initialize(const Fields& f, ParameterRandom& /*random*/) {
  const auto preset = [&](std::string_view key, auto& setting, auto value) {
    if (!f.Given(key)) setting = value;
  };
  for (const Policy& chosen : kPolicies) {
    if (chosen.name != policy) continue;
    preset("time-warp", rule.time_warp, chosen.time_warp);
    preset("freq-masks", rule.frequency.masks, chosen.frequency.masks);
    preset("freq-max-proportion", rule.frequency.max_proportion, chosen.frequency.max_proportion);
    preset("freq-max-bins", rule.frequency.max_width, chosen.frequency.max_width);
    preset("time-masks", rule.time.masks, chosen.time.masks);
    preset("time-max-proportion", rule.time.max_proportion, chosen.time.max_proportion);
    preset("time-max-frames", rule.time.max_width, chosen.time.max_width);
  }
}

SpecAugmentComponent::SpecAugmentComponent(const Record& record) : ComponentType(record) {
  SpecAugmentRule& rule = settings().rule;
  rule.fill_with_mean = record.mask_fill == "mean";
  if (record.sampling == "nemo") rule.sampling = MaskSampling::kNemo;
  if (record.sampling == "nemo-legacy") rule.sampling = MaskSampling::kNemoLegacy;
}

SpecAugmentComponent::Memo SpecAugmentComponent::ReserveMemo(const Batch& batch, Arena& arena) const {
  const size_t sequences = batch.sequences;
  return {arena.Array<Memo::Sequence>(sequences),
          arena.Array<Memo::Interval>(sequences * settings().rule.IntervalsPerSequence())};
}

void SpecAugmentComponent::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  if (settings().test_mode) return Copy(in, out);
  SpecAugment(settings().rule, batch.RandomForMasks(), in, batch.mask, memo, out);
}

void SpecAugmentComponent::Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& memo) const {
  if (settings().test_mode) return Copy(views.out_deriv, views.in_deriv);
  SpecAugmentBackprop(settings().rule, memo, views.out_deriv, views.in_deriv);
}

}  // namespace doppio::nnet3

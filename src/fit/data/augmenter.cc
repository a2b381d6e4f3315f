#include "fit/data/augmenter.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer-math.h"
#include "feat/ivector/ivector-stream.h"
#include "fit/data/warps.h"

namespace doppio::fit {

Augmenter::Augmenter(const AugmentOptions& options, const EpochPlanner& planner, const feat::FrontEnd& front_end,
                     const feat::SpeakerStats& speakers, const InitialModel* initial, Losses& losses, bool resuming)
    : options_(options),
      front_end_(front_end),
      speakers_(speakers),
      initial_(initial),
      losses_(losses),
      conditions_(options, front_end.sample_rate(), losses, resuming) {
  constexpr int32_t kFilterLength = 32;
  constexpr int32_t kUnit = Augmentation::kUnitSpeed;
  for (int32_t speed = kUnit - planner.SpeedRange(); speed <= kUnit + planner.SpeedRange(); ++speed) {
    if (speed != kUnit) filters_.try_emplace(speed, speed, kUnit, kFilterLength);
  }
}

void Augmenter::ChangeSpeed(int32_t speed, audio::Wave& wave) const {
  if (speed == Augmentation::kUnitSpeed) return;
  const audio::PolyphaseFilter& filter = filters_.at(speed);
  const auto length = static_cast<int32_t>(filter.OutputLength(wave.length()));
  const int64_t before = -filter.InputBegin(0);
  Vector padded(before + std::max<int64_t>(filter.InputEnd(length), wave.length()));
  std::copy_n(wave.samples.data(), wave.length(), padded.begin() + before);
  wave.samples = Matrix(1, length);
  filter.Apply(padded.data(), 0, wave.samples.values());
}

// A decoder gives little weight to what it takes for silence. Here that is what the conditions have added.
feat::Ivectors Augmenter::ExtractIvectors(const Matrix& features, const Augmentation& augmentation) const {
  const feat::IvectorExtractor& extractor = *initial_->extractor;
  const decoder::SilenceWeightOptions& silence = initial_->streaming.silence;
  const int32_t frames = features.rows();
  const auto frames_in = [&](int32_t samples) {
    return samples > 0 ? samples / front_end_.framing().WindowShift() : 0;
  };
  Vector weights(frames, silence.active() ? silence.silence_weight : 1);
  for (int32_t t = frames_in(augmentation.padding[0]); t < frames - frames_in(augmentation.padding[1]); ++t) {
    if (!augmentation.speechless) weights[t] = 1;
  }
  feat::IvectorStream stream(extractor, {}, true);
  stream.Accept(features);
  stream.SetWeights(0, weights);
  stream.Prepare(frames - 1);
  const int32_t period = initial_->streaming.frames_per_chunk;
  feat::Ivectors ivectors{Matrix(CeilDiv(frames, period), extractor.dim()), period};
  for (int32_t row = 0; row < ivectors.rows.rows(); ++row) {
    const int32_t last = std::min((row + 1) * period, frames) - 1;
    const Vector ivector = stream.At(last);
    std::copy(ivector.begin(), ivector.end(), ivectors.rows.Row(row).begin());
    stream.SetWeights(last + 1, {});
  }
  return ivectors;
}

void Augmenter::Warp(const Augmentation& augmentation, Matrix& features) const {
  constexpr float kBins = 0.035F;
  constexpr float kFrames = 0.15F;
  if (front_end_.settings().type == "fbank")
    WarpBins(kBins * augmentation.warp, Random(augmentation.random.Fork("bins")), features);
  WarpFrames(kFrames * augmentation.warp, Random(augmentation.random.Fork("frames")), features);
}

// Masked cells get the utterance's mean. Cepstra have no bands of frequencies, so they get time masks only.
void Augmenter::Mask(Random random, Matrix& features) const {
  constexpr int32_t kFramesPerMask = 100;
  const int32_t frames = features.rows();
  const int32_t bins = features.cols();
  Vector mean(bins);
  for (int32_t t = 0; t < frames; ++t) {
    for (int32_t c = 0; c < bins; ++c) mean[c] += features(t, c) / static_cast<float>(frames);
  }
  for (int mask = 0; mask < 2 && front_end_.settings().type == "fbank"; ++mask) {
    const int32_t width = random.Integer(0, static_cast<int32_t>(options_.mask_bins * static_cast<float>(bins)));
    const int32_t first = random.Integer(0, bins - width);
    for (int32_t t = 0; t < frames; ++t) std::copy_n(mean.begin() + first, width, features.Row(t).begin() + first);
  }
  for (int32_t mask = 0; mask < CeilDiv(frames, kFramesPerMask); ++mask) {
    const int32_t width = random.Integer(0, std::min(options_.mask_frames, frames / 5));
    const int32_t first = random.Integer(0, frames - width);
    for (int32_t t = first; t < first + width; ++t) std::copy(mean.begin(), mean.end(), features.Row(t).begin());
  }
}

std::optional<Augmenter::Input> Augmenter::Apply(const Item& item, const Augmentation& augmentation,
                                                 data::UtteranceReader& reader) const {
  Signal signal;
  try {
    signal = ReadSignal(item.source, front_end_, reader);
    CheckUnchanged(item, MeasuresOf(signal, front_end_), item.source, front_end_);
  } catch (const Error& error) {
    losses_.Lose(item, error);
    return std::nullopt;
  }
  losses_.Regain(item);
  Input input{std::move(signal.features)};
  if (audio::Wave& wave = signal.wave; item.samples > 0) {
    ChangeSpeed(augmentation.speed, wave);
    if (!augmentation.clean) input.conditions = conditions_.Apply(augmentation, wave);
    input.features = front_end_.Extract(wave.samples.values(), augmentation.random, augmentation.gain);
    if (augmentation.warp > 0) Warp(augmentation, input.features);
  }
  if (initial_ != nullptr && initial_->extractor) input.ivectors = ExtractIvectors(input.features, augmentation);
  front_end_.Normalize(feat::StatsOf(speakers_, item.source.speaker), input.features);
  if (augmentation.masked) Mask(Random(augmentation.random.Fork("masks")), input.features);
  return input;
}

}  // namespace doppio::fit

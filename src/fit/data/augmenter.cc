#include "fit/data/augmenter.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer-math.h"

namespace doppio::fit {

Augmenter::Augmenter(const AugmentOptions& options, const EpochPlanner& planner, const feat::FrontEnd& front_end,
                     const feat::SpeakerStats& speakers)
    : options_(options), front_end_(front_end), speakers_(speakers) {
  constexpr int32_t kFilterLength = 32;
  constexpr int32_t kUnit = Augmentation::kUnitSpeed;
  for (int32_t speed = kUnit - planner.SpeedRange(); speed <= kUnit + planner.SpeedRange(); ++speed) {
    if (speed != kUnit) filters_.try_emplace(speed, speed, kUnit, kFilterLength);
  }
  if (options.noise.empty()) return;
  bank_ = std::make_unique<audio::NoiseBank>(audio::NoiseBankOptions(), options.noise, RandomStream());
  mixer_ = std::make_unique<audio::NoiseMixer>(
      audio::NoiseMixOptions{
          .min_snr = options.min_snr, .max_snr = options.max_snr, .probability = options.noise_probability},
      *bank_);
}

Digest Augmenter::NoiseDigest() const {
  constexpr int kProbes = 32;
  Digest digest;
  Random random(0);
  for (int i = 0; bank_ && i < kProbes; ++i) {
    const audio::DrawnClip drawn = bank_->Draw(front_end_.sample_rate(), random);
    digest.Add(bank_->key(drawn)).Add(fmt::format("{:.4g}", bank_->MeanSquare(drawn)));
  }
  return digest;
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

Augmenter::Input Augmenter::Apply(const Item& item, const Augmentation& augmentation,
                                  data::UtteranceReader& reader) const {
  Input input;
  if (item.samples == 0) {
    input.features = data::UtteranceReader::ReadStored(item.source);
  } else {
    audio::Wave wave = front_end_.Convert(reader.ReadAudio(item.source));
    ChangeSpeed(augmentation.speed, wave);
    if (mixer_ && !augmentation.clean) {
      for (const audio::AddedNoise& added : mixer_->Mix(augmentation.random.Fork("noise"), wave)) {
        input.noise = fmt::format("{} at {:.0f} dB", added.key, added.snr);
      }
    }
    input.features = front_end_.Extract(wave.samples.values(), augmentation.random, augmentation.gain);
  }
  if (input.features.rows() != augmentation.frames) Fail("its length has changed since the run began");
  front_end_.Normalize(feat::StatsOf(speakers_, item.source.speaker), input.features);
  if (augmentation.masked) Mask(Random(augmentation.random.Fork("masks")), input.features);
  return input;
}

}  // namespace doppio::fit

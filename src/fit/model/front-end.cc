#include "fit/model/front-end.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "feat/cmvn.h"
#include "feat/online-cmvn.h"
#include "feat/resample.h"
#include "io/file.h"
#include "io/finite.h"

namespace doppio {
namespace {

constexpr int32_t kDitherStretch = 1 << 13;

class FeatureFlags : public Flags {
 public:
  explicit FeatureFlags(const std::string& type) : options(type == "mfcc" ? FeatureType::kMfcc : FeatureType::kFbank) {
    Add(options);
    Ignore("allow-downsample", false);
    Ignore("allow-upsample", false);
  }

  FeatureOptions options;
};

}  // namespace

void FeatureSettings::ReadConfig(const std::string& path) {
  FeatureFlags flags(type);
  flags.ApplyFile(path);
  WithContext(path, [&] { FeatureExtractor{flags.options}; });
  config.clear();
  ForEachLine(path, [&](std::string_view line) {
    const std::string_view option = Trim(line.substr(0, line.find('#')));
    if (!option.empty()) config += fmt::format("{}\n", option);
  });
}

FrontEnd::FrontEnd(FeatureSettings settings) : settings_(std::move(settings)) {
  if (settings_.type == FeatureSettings::kExternal) return;
  FeatureFlags flags(settings_.type);
  for (const std::string_view line : Split(Trim(settings_.config), '\n')) flags.Apply(line);
  framing_ = flags.options.frame;
  flags.options.frame.dither = 0;
  extractor_.emplace(flags.options);
  Random random(0);
  dither_.resize(4 * size_t{kDitherStretch});
  for (float& value : dither_) value = framing_.dither * random.Gaussian();
}

Wave FrontEnd::Convert(Wave wave) const {
  if (wave.channels() > 1) {
    Matrix mean(1, wave.length());
    const float share = 1 / static_cast<float>(wave.channels());
    for (int32_t channel = 0; channel < wave.channels(); ++channel) {
      for (int32_t i = 0; i < wave.length(); ++i) mean(0, i) += share * wave.samples(channel, i);
    }
    wave.samples = std::move(mean);
  }
  if (wave.sample_rate == sample_rate()) return wave;
  Vector samples = Resample(wave.samples.values(), wave.sample_rate, sample_rate());
  const auto length = static_cast<int32_t>(samples.size());
  return {sample_rate(), Matrix(1, length, std::move(samples)), wave.missing_samples};
}

Matrix FrontEnd::Extract(std::span<float> samples, RandomStream dither, float gain) const {
  for (size_t first = 0; first < samples.size(); first += kDitherStretch) {
    const float* noise = dither_.data() + dither.Integer(first, 0, 3 * kDitherStretch);
    float* stretch = samples.data() + first;
    const size_t count = std::min<size_t>(kDitherStretch, samples.size() - first);
#pragma omp simd
    for (size_t i = 0; i < count; ++i) stretch[i] = gain * stretch[i] + noise[i];
  }
  return extractor_->Compute(samples, {});
}

Matrix FrontEnd::RawFeatures(const Utterance& utterance, UtteranceReader& reader) const {
  if (!ReadsAudioOf(utterance)) {
    Matrix features = UtteranceReader::ReadFeatures(utterance);
    CheckFinite(features);
    return features;
  }
  Wave wave = reader.ReadAudio(utterance);
  WarnIfCutShort(utterance.id, utterance.audio.file, wave);
  return Extract(Convert(std::move(wave)).samples.values());
}

void FrontEnd::Normalize(const SpeakerStats& speakers, const std::string& speaker, Matrix& features) const {
  if (settings_.cmvn == "none") return;
  if (settings_.cmvn == "online") return ApplyOnlineCmvn(settings_.global_stats, features);
  const auto known = settings_.cmvn == "speaker" ? speakers.find(speaker) : speakers.end();
  DoubleMatrix own;
  if (known == speakers.end()) AccumulateCmvnStats(features, {}, own);
  ApplyCmvnStats({.norm_vars = settings_.norm_vars}, known == speakers.end() ? own : known->second, features);
}

}  // namespace doppio

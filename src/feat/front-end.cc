#include "feat/front-end.h"

#include <algorithm>

#include "audio/resample.h"
#include "feat/cmvn.h"
#include "feat/online-cmvn.h"

namespace doppio::feat {
namespace {

constexpr int32_t kDitherStretch = 1 << 13;

}  // namespace

DoubleMatrix StatsOf(const SpeakerStats& speakers, const std::string& speaker) {
  const auto found = speakers.find(speaker);
  return found != speakers.end() ? found->second : DoubleMatrix();
}

FrontEnd::FrontEnd(FeatureSettings settings) : settings_(std::move(settings)) {
  if (!settings_.options) return;
  FeatureOptions options = *settings_.options;
  framing_ = options.frame;
  options.frame.dither = 0;
  extractor_.emplace(options);
  Random random(0);
  dither_.resize(4 * size_t{kDitherStretch});
  for (float& value : dither_) value = framing_.dither * random.Gaussian();
}

audio::Wave FrontEnd::Convert(audio::Wave wave) const {
  audio::Downmix(wave);

  if (wave.sample_rate == sample_rate()) return wave;
  Vector samples = audio::Resample(wave.samples.values(), wave.sample_rate, sample_rate());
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

void FrontEnd::Normalize(const DoubleMatrix& speaker, Matrix& features) const {
  if (settings_.cmvn == "none") return;
  if (settings_.cmvn == "online") return ApplyOnlineCmvn(settings_.global_stats, features);
  DoubleMatrix stats = settings_.cmvn == "speaker" ? speaker : DoubleMatrix();
  if (stats.empty()) AccumulateCmvnStats(features, {}, stats);
  ApplyCmvnStats({.norm_vars = settings_.norm_vars}, stats, features);
}

}  // namespace doppio::feat

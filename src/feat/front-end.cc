#include "feat/front-end.h"

#include <algorithm>

#include "audio/downmix.h"
#include "audio/resample.h"
#include "feat/cmvn.h"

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
  options.frame.snip_edges = true;
  snipping_extractor_.emplace(options);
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

void FrontEnd::Dither(std::span<float> samples, int64_t position, RandomStream dither, float gain) const {
  while (!samples.empty()) {
    const int64_t into = position % kDitherStretch;
    const float* noise = dither_.data() + dither.Integer(position - into, 0, 3 * kDitherStretch) + into;
    float* stretch = samples.data();
    const int64_t count = std::min(kDitherStretch - into, std::ssize(samples));
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) stretch[i] = gain * stretch[i] + noise[i];
    samples = samples.subspan(count);
    position += count;
  }
}

Matrix FrontEnd::Extract(std::span<float> samples, RandomStream dither, float gain) const {
  Dither(samples, 0, dither, gain);
  return extractor_->Compute(samples, {});
}

void FrontEnd::Normalize(const DoubleMatrix& speaker, Matrix& features) const {
  if (settings_.cmvn == "none") return;
  if (settings_.cmvn == "online") return OnlineCmvn(settings_.online_cmvn, settings_.global_stats).Apply(features);
  DoubleMatrix stats = settings_.cmvn == "speaker" ? speaker : DoubleMatrix();
  if (stats.empty()) AccumulateCmvnStats(features, {}, stats);
  ApplyCmvnStats({.norm_vars = settings_.norm_vars}, stats, features);
}

}  // namespace doppio::feat

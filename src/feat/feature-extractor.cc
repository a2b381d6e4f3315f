#include "feat/feature-extractor.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "feat/frame-kernel.h"

namespace doppio::feat {
namespace {

using std::numbers::pi;

double WindowValue(const FrameOptions& frame, double angle) {
  const std::string& type = frame.window_type;
  const double hann = 0.5 - 0.5 * std::cos(angle);
  if (type == "povey") return std::pow(hann, 0.85);
  if (type == "hanning") return hann;
  if (type == "hamming") return 0.54 - 0.46 * std::cos(angle);
  if (type == "sine") return std::sin(angle / 2);
  if (type == "blackman") return hann + (0.5 - frame.blackman_coeff) * (std::cos(2 * angle) - 1);
  if (type == "rectangular") return 1;
  Fail(ErrorKind::kBadSetting, "`window_type`={} is not a known window", type);
}

// Row j of the orthonormal DCT-II, times the lifter.
Filter Cepstrum(const FeatureOptions& options, int32_t j) {
  const int32_t bins = options.mel.num_mel_bins;
  const double lifter = options.cepstral_lifter;
  double scale = std::sqrt((j > 0 || options.htk_compat ? 2.0 : 1.0) / bins);
  if (lifter != 0) scale *= 1 + lifter / 2 * std::sin(pi * j / lifter);
  Filter row;
  for (int32_t k = 0; k < bins; ++k)
    row.weights.push_back(static_cast<float>(scale * std::cos(pi * j * (k + 0.5) / bins)));
  return row;
}

std::vector<Filter> MakeColumns(const FeatureOptions& options) {
  const int32_t bins = options.mel.num_mel_bins;
  const bool mfcc = options.type == FeatureType::kMfcc;
  std::vector<Filter> columns;
  if (options.use_energy) columns.push_back({bins, {1}});
  if (mfcc) {
    if (options.num_ceps > bins)
      Fail(ErrorKind::kBadSetting, "`num_ceps`={} must be from 1 to `num_mel_bins`={}", options.num_ceps, bins);
    for (int32_t j = options.use_energy ? 1 : 0; j < options.num_ceps; ++j) columns.push_back(Cepstrum(options, j));
  } else {
    for (int32_t k = 0; k < bins; ++k) columns.push_back({k, {1}});
  }
  if (options.htk_compat && (mfcc || options.use_energy))
    std::rotate(columns.begin(), columns.begin() + 1, columns.end());
  return columns;
}

}  // namespace

FeatureExtractor::FeatureExtractor(const FeatureOptions& options, float vtln_warp) : tables_{options} {
  const FrameOptions& frame = options.frame;
  frame.Check();
  for (int32_t i = 0; i < frame.WindowSize(); ++i) {
    tables_.window.push_back(static_cast<float>(WindowValue(frame, 2 * pi * i / (frame.WindowSize() - 1))));
  }
  for (int32_t k = 0; k < frame.FftSize(); ++k)
    tables_.twiddles.emplace_back(std::polar(1.0, -2 * pi * k / frame.FftSize()));
  tables_.mel_filters = MakeMelFilters(options.mel, frame, vtln_warp);
  tables_.columns = MakeColumns(options);
}

Matrix FeatureExtractor::Compute(std::span<const float> samples, RandomStream dither) const {
  constexpr float kLoudest = 1e12;  // Its power spectrum still fits a float.
  const int32_t frames = tables_.options.frame.NumFrames(std::ssize(samples));
  if (frames == 0) return {};
  int too_loud = 0;
#pragma omp simd reduction(| : too_loud)
  for (size_t i = 0; i < samples.size(); ++i) too_loud |= static_cast<int>(!(std::abs(samples[i]) <= kLoudest));
  if (too_loud != 0) Fail("the audio has samples that are NaN or far beyond full scale");
  Matrix features(frames, tables_.options.Dim());
  ComputeFrames(tables_, samples, dither, features);
  return features;
}

}  // namespace doppio::feat

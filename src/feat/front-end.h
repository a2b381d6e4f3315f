// From audio to a network's input. Training and transcription share this, so they cannot disagree.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "audio/wave.h"
#include "feat/feature-extractor.h"
#include "feat/online-cmvn.h"

namespace doppio::feat {

struct FeatureSettings {
  static constexpr const char* kExternal = "external";  // Features from feats.scp, of an unknown kind.

  std::string type = "fbank";             // Or "mfcc", or kExternal.
  std::string config;                     // Options of compute-fbank-feats or compute-mfcc-feats, one to a line.
  std::optional<FeatureOptions> options;  // What `config` says. Nothing for kExternal.
  std::string cmvn = "none";              // Or "online", "utterance" or "speaker".
  bool norm_vars = false;                 // For "utterance" and "speaker".
  DoubleMatrix global_stats;              // These two are for "online".
  OnlineCmvnOptions online_cmvn{.speaker_frames = 0};
};

using SpeakerStats = std::map<std::string, DoubleMatrix, std::less<>>;

// Empty if there are none.
DoubleMatrix StatsOf(const SpeakerStats& speakers, const std::string& speaker);

// Its functions may be called from several threads.
class FrontEnd {
 public:
  explicit FrontEnd(FeatureSettings settings);

  const FeatureSettings& settings() const { return settings_; }
  void SetGlobalStats(DoubleMatrix stats) { settings_.global_stats = std::move(stats); }

  bool takes_audio() const { return extractor_.has_value(); }
  int32_t sample_rate() const { return static_cast<int32_t>(framing_.sample_frequency); }
  const FrameOptions& framing() const { return framing_; }
  double SecondsOf(int64_t frames) const {
    return static_cast<double>(frames * framing_.WindowShift()) / framing_.sample_frequency;
  }

  // The mix of the channels, at the features' rate.
  audio::Wave Convert(audio::Wave wave) const;

  // Of converted audio, before normalization. The samples are multiplied by the gain, and dithered, in place.
  Matrix Extract(std::span<float> samples, RandomStream dither = {}, float gain = 1) const;

  // The two steps of that, for a stream. The samples begin at `position` in it, and the frames lie wholly within them.
  void Dither(std::span<float> samples, int64_t position, RandomStream dither = {}, float gain = 1) const;
  Matrix ExtractWithin(std::span<const float> samples) const { return snipping_extractor_->Compute(samples, {}); }

  // `speaker` has the statistics of all that the speaker has said. Without them, the utterance's own stand in.
  void Normalize(const DoubleMatrix& speaker, Matrix& features) const;

 private:
  FeatureSettings settings_;
  FrameOptions framing_;
  std::optional<FeatureExtractor> extractor_;
  std::optional<FeatureExtractor> snipping_extractor_;
  Vector dither_;  // Gaussian noise, of which a random stretch costs far less than fresh numbers for every frame.
};

}  // namespace doppio::feat

// From an utterance to a network's input. Training and transcription share this, so they cannot disagree.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "feat/feature-extractor.h"
#include "feat/utterance-reader.h"

namespace doppio {

struct FeatureSettings {
  static constexpr const char* kExternal = "external";  // Features from feats.scp, of an unknown kind.

  std::string type = "fbank";  // Or "mfcc", or kExternal.
  std::string config;          // Options of compute-fbank-feats or compute-mfcc-feats, one to a line.
  std::string cmvn = "none";   // Or "online", "utterance" or "speaker".
  bool norm_vars = false;      // For "utterance" and "speaker".
  DoubleMatrix global_stats;   // For "online".

  // Sets `config` from a file of options, which is checked.
  void ReadConfig(const std::string& path);
};

using SpeakerStats = std::map<std::string, DoubleMatrix, std::less<>>;

// Its functions may be called from several threads.
class FrontEnd {
 public:
  explicit FrontEnd(FeatureSettings settings);

  const FeatureSettings& settings() const { return settings_; }
  void SetGlobalStats(DoubleMatrix stats) { settings_.global_stats = std::move(stats); }

  bool takes_audio() const { return extractor_.has_value(); }
  int32_t sample_rate() const { return static_cast<int32_t>(framing_.sample_frequency); }
  const FrameOptions& framing() const { return framing_; }
  double SecondsOf(int64_t frames) const { return static_cast<double>(frames) * framing_.frame_shift / 1000; }

  // The mean of the channels, at the features' sample rate.
  Wave Convert(Wave wave) const;

  // Of converted audio, before normalization. The samples are multiplied by the gain, and dithered, in place.
  Matrix Extract(std::span<float> samples, RandomStream dither = {}, float gain = 1) const;

  // The same for an utterance as it stands: from its audio if it has any and this takes audio, else from feats.scp.
  bool ReadsAudioOf(const Utterance& utterance) const { return takes_audio() && !utterance.audio.file.empty(); }
  Matrix RawFeatures(const Utterance& utterance, UtteranceReader& reader) const;

  // A speaker without statistics is normalized by the utterance's own.
  void Normalize(const SpeakerStats& speakers, const std::string& speaker, Matrix& features) const;

 private:
  FeatureSettings settings_;
  FrameOptions framing_;
  std::optional<FeatureExtractor> extractor_;
  Vector dither_;  // Gaussian noise, of which a random stretch costs far less than fresh numbers for every frame.
};

}  // namespace doppio

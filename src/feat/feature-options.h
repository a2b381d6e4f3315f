// The settings of MFCC and filterbank features, under Kaldi's names and with its defaults.
#pragma once

#include <cstdint>
#include <string>

namespace doppio::feat {

struct FrameOptions {
  float sample_frequency = 16000;
  float frame_length = 25;  // ms
  float frame_shift = 10;   // ms
  float dither = 1;
  float preemphasis_coefficient = 0.97F;
  bool remove_dc_offset = true;
  std::string window_type = "povey";
  float blackman_coeff = 0.42F;
  bool round_to_power_of_two = true;
  bool snip_edges = true;
  void Check() const;

  // In samples.
  int32_t WindowSize() const;
  int32_t WindowShift() const;
  int32_t FftSize() const;
  int64_t FrameStart(int64_t frame) const;  // Before 0 for the first frames unless the edges are snipped.

  int32_t NumFrames(int64_t samples) const;
};

struct MelOptions {
  int32_t num_mel_bins = 23;
  float low_freq = 20;
  float high_freq = 0;
  float vtln_low = 100;
  float vtln_high = -500;
  bool debug_mel = false;
};

enum class FeatureType { kMfcc, kFbank };

struct FeatureOptions {
  explicit FeatureOptions(FeatureType feature_type) : type(feature_type), use_energy(type == FeatureType::kMfcc) {}

  FeatureType type;
  FrameOptions frame;
  MelOptions mel;
  bool use_energy;
  float energy_floor = 0;
  bool raw_energy = true;
  bool htk_compat = false;

  int32_t num_ceps = 13;  // MFCC only
  float cepstral_lifter = 22;

  bool use_log_fbank = true;  // Filterbank only
  bool use_power = true;
  int32_t Dim() const;
};

}  // namespace doppio::feat

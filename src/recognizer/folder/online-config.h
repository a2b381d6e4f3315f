// Kaldi's online.conf and Vosk's model.conf, whose lines are flags of online2-wav-nnet3-latgen-faster.
#pragma once

#include <string>

#include "recognizer/folder/decoder-flags.h"
#include "recognizer/folder/ivector-config.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::recognizer {

// With Kaldi's defaults.
struct OnlineConfig {
  std::string feature_type = "mfcc";
  std::string mfcc_config;
  std::string fbank_config;
  bool add_pitch = false;
  std::string cmvn_config;
  std::string global_cmvn_stats;
  std::string ivector_extraction_config;
  bool always_most_recent = false;  // Overrides the extractor's own option.

  float acoustic_scale = 0.1F;
  int32_t frame_subsampling_factor = 1;
  int32_t frames_per_chunk = 24;
  int32_t extra_left_context_initial = 0;
  decoder::DecodeOptions decode;
  decoder::EndpointOptions endpoint;
  decoder::SilenceWeightOptions silence;
};

// The options of the network, the search and the endpoints, which are all that Vosk takes.
void DeclareDecoding(Flags& flags, OnlineConfig& config);

// The others.
void DeclareFeatures(Flags& flags, OnlineConfig& config);

StreamSettings StreamSettingsOf(const OnlineConfig& config);

// Sets the settings and the extractor.
void Apply(const OnlineConfig& config, Locate locate, ModelParts& parts);

}  // namespace doppio::recognizer

#include "recognizer/folder/online-config.h"

#include "base/error.h"
#include "io/file.h"
#include "nnet3/component/fields.h"
#include "recognizer/folder/feature-config.h"

namespace doppio::recognizer {

void DeclareDecoding(Flags& flags, OnlineConfig& config) {
  Declare(flags, config.decode);
  Declare(flags, config.endpoint);
  flags.Add(config.acoustic_scale, "acoustic-scale", "Multiplies the network's scores").Positive();
  flags
      .Add(config.frame_subsampling_factor, "frame-subsampling-factor",
           "Input frames per output frame; 3 for chain models")
      .Between(1, 100);
  flags.Add(config.frames_per_chunk, "frames-per-chunk", "Input frames evaluated together, with one i-vector")
      .Between(1, 10000);
  flags
      .Add(config.extra_left_context_initial, "extra-left-context-initial",
           "Frames before the first chunk, beyond what the model needs")
      .Between(0, kMaxTimeOffset);
  flags.Ignore("debug-computation", false);
  IgnoreCompilerFlags(flags, false);
}

void DeclareFeatures(Flags& flags, OnlineConfig& config) {
  flags.Add(config.feature_type, "feature-type", "The kind of features; plp is refused")
      .OneOf({"mfcc", "fbank", "plp"});
  flags.Add(config.mfcc_config, "mfcc-config", "A file with options of compute-mfcc-feats");
  flags.Add(config.fbank_config, "fbank-config", "A file with options of compute-fbank-feats");
  flags.Ignore("plp-config", std::string());
  flags.Add(config.add_pitch, "add-pitch", "Pitch features are refused");
  flags.Ignore("online-pitch-config", std::string());
  flags.Add(config.cmvn_config, "cmvn-config",
            "A file with options of apply-cmvn-online; without one, the network's input is not normalized");
  flags.Add(config.global_cmvn_stats, "global-cmvn-stats", "The statistics that go with --cmvn-config");
  flags.Add(config.ivector_extraction_config, "ivector-extraction-config",
            "A file with options of ivector-extract-online2");
  Declare(flags, config.silence);
}

void Apply(const OnlineConfig& config, Locate locate, ModelParts& parts) {
  if (config.add_pitch || config.feature_type == "plp") {
    Fail(ErrorKind::kUnsupported, "the model needs {} features, which Doppio does not compute",
         config.add_pitch ? "pitch" : "PLP");
  }
  feat::FeatureSettings& features = parts.settings.features;
  features.type = config.feature_type;
  const std::string& feature_config = features.type == "mfcc" ? config.mfcc_config : config.fbank_config;
  feature_config.empty() ? ParseFeatureConfig("", features) : ReadFeatureConfig(locate(feature_config), features);
  if (!config.cmvn_config.empty()) {
    if (config.global_cmvn_stats.empty()) Fail(ErrorKind::kBadSetting, "--cmvn-config needs --global-cmvn-stats");
    features.cmvn = "online";
    features.online_cmvn = ReadOnlineCmvnConfig(locate(config.cmvn_config));
    features.global_stats = ReadObject<DoubleMatrix>(locate(config.global_cmvn_stats));
  }
  if (!config.ivector_extraction_config.empty()) {
    IvectorConfig ivectors = ReadIvectorConfig(locate(config.ivector_extraction_config));
    ivectors.options.use_most_recent_ivector |= config.always_most_recent;
    AdoptExtractor(ivectors, locate, parts);
  }
  parts.settings.acoustic_scale = config.acoustic_scale;
  parts.settings.frame_subsampling_factor = config.frame_subsampling_factor;
  parts.streaming = StreamSettingsOf(config);
}

StreamSettings StreamSettingsOf(const OnlineConfig& config) {
  return {.search = config.decode.search,
          .frames_per_chunk = config.frames_per_chunk,
          .extra_left_context = config.extra_left_context_initial,
          .endpoint = config.endpoint,
          .silence = config.silence};
}

}  // namespace doppio::recognizer

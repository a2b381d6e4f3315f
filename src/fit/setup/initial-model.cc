#include "fit/setup/initial-model.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "data/utterance-reader.h"
#include "io/folder-update.h"
#include "io/folders.h"
#include "recognizer/folder/feature-config.h"
#include "recognizer/folder/kaldi-folder.h"

namespace doppio::fit {
namespace {

// The commonest among some recordings spread over the corpus, but no more than speech needs.
int32_t UsualSampleRate(const data::DataDir& data) {
  constexpr int32_t kHighest = 16000;
  constexpr size_t kProbes = 20;
  std::map<int32_t, int> votes;
  data::UtteranceReader reader;
  for (size_t i = 0; i < data.utterances.size(); i += data.utterances.size() / kProbes + 1) {
    try {
      ++votes[std::clamp(reader.ReadAudio(data.utterances[i]).sample_rate, 4000, kHighest)];
    } catch (const Error&) {  // The pass over the whole corpus lists it.
    }
  }
  if (votes.empty()) return kHighest;
  return std::max_element(votes.begin(), votes.end(), [](auto a, auto b) { return a.second < b.second; })->first;
}

void ReadConfigOfType(const std::string& type, const std::string& path, feat::FeatureSettings& features) {
  features.type = type;
  const std::string name = ToLower(std::filesystem::path(path).filename().string());
  for (const char* known : {"fbank", "mfcc"}) {
    if (type.empty() && name.find(known) != std::string::npos) features.type = known;
  }
  if (features.type != "fbank" && features.type != "mfcc") {
    Fail("say with `feature_type`=fbank or `feature_type`=mfcc which features {} is for", path);
  }
  recognizer::ReadFeatureConfig(path, features);
}

void RequireStoredFeatures(const data::DataDir& data) {
  if (!data.has_features) Fail("the features are external, but there is no {}/feats.scp", data.path);
}

recognizer::ModelSettings KaldiSettings(const FitOptions& options, const data::DataDir& data) {
  const std::string& folder = options.init;
  recognizer::ModelSettings settings;
  const std::string config =
      options.feature_config.empty() ? recognizer::FindKaldiFeatureConfig(folder) : options.feature_config;
  if (options.feature_type == feat::FeatureSettings::kExternal || (config.empty() && data.has_features)) {
    settings.features.type = feat::FeatureSettings::kExternal;
  } else if (config.empty()) {
    Fail("{} does not say how its features are made; give that, as in `feature_config`=conf/mfcc_hires.conf", folder);
  } else {
    ReadConfigOfType(options.feature_type, config, settings.features);
  }
  if (options.cmvn.empty() || io::PathExists(folder + "/cmvn_opts"))
    recognizer::ReadKaldiNormalization(folder, settings.features);
  recognizer::ReadKaldiSubsampling(folder, settings);
  return settings;
}

void ApplyOverrides(const FitOptions& options, const data::DataDir& data, recognizer::ModelSettings& settings) {
  if (!options.cmvn.empty()) settings.features.cmvn = options.cmvn;
  if (options.frame_subsampling_factor > 0) settings.frame_subsampling_factor = options.frame_subsampling_factor;
  if (options.acoustic_scale > 0) settings.acoustic_scale = options.acoustic_scale;
  if (settings.features.type == feat::FeatureSettings::kExternal) RequireStoredFeatures(data);
}

}  // namespace

recognizer::TrainableParts ReadInitialModel(const FitOptions& options, const data::DataDir& data) {
  const std::string& folder = options.init;
  if (!io::IsFolder(folder))
    Fail(ErrorKind::kBadSetting, "`init`={} must be the folder that has final.mdl, tree and phones.txt", folder);
  if (options.sample_rate != 0)
    Fail(ErrorKind::kBadSetting, "`sample_rate` cannot be changed in fine-tuning; audio is resampled to the model's");
  const bool ours = recognizer::IsModelFolder(folder) || io::PathExists(folder + "/checkpoint");
  if (ours && (!options.feature_config.empty() || !options.feature_type.empty())) {
    Fail("{} has its own features, so `feature_config` and `feature_type` do not apply", folder);
  }
  for (const char* name : {"final.mdl", "tree", "phones.txt"}) {
    if (!ours && !io::PathExists(folder + "/" + name))
      Fail(ErrorKind::kNotFound,
           "`init`={} must be the folder that has final.mdl, tree and phones.txt, and it has no {}", folder, name);
  }
  recognizer::TrainableParts parts;
  io::ReadOneVersion(folder, {"final.mdl"}, [&] {
    recognizer::ModelSettings settings = ours ? recognizer::ReadModelSettings(folder) : KaldiSettings(options, data);
    const std::string trained =
        ours || options.cmvn.empty() || io::PathExists(folder + "/cmvn_opts") ? settings.features.cmvn : options.cmvn;
    ApplyOverrides(options, data, settings);
    if (options.num_epochs == 0 && (trained == "none") != (settings.features.cmvn == "none")) {
      Fail(ErrorKind::kBadSetting,
           "the model was trained with `cmvn`={}, and needs training to do with {}; leave `num_epochs`=0 out", trained,
           settings.features.cmvn);
    }
    parts = recognizer::ReadTrainableParts(folder, std::move(settings));
  });
  return parts;
}

recognizer::ModelSettings ChooseModelSettings(const FitOptions& options, const data::DataDir& data) {
  recognizer::ModelSettings settings;
  feat::FeatureSettings& features = settings.features;
  if (!options.feature_config.empty()) {
    ReadConfigOfType(options.feature_type, options.feature_config, features);
  } else if (!data.has_audio || options.feature_type == feat::FeatureSettings::kExternal) {
    features.type = feat::FeatureSettings::kExternal;
  } else {
    const int32_t rate = options.sample_rate > 0 ? options.sample_rate : UsualSampleRate(data);
    std::string config = fmt::format("--sample-frequency={}\n--num-mel-bins={}\n--low-freq=20\n--high-freq={}\n", rate,
                                     rate < 8000 ? 23 : 40, -rate / 40);
    if (options.feature_type == "mfcc") {
      features.type = "mfcc";
      config += fmt::format("--num-ceps={}\n--use-energy=false\n", rate < 8000 ? 23 : 40);
    }
    recognizer::ParseFeatureConfig(config, features);
  }
  ApplyOverrides(options, data, settings);
  return settings;
}

}  // namespace doppio::fit

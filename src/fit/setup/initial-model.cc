#include "fit/setup/initial-model.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "data/utterance-reader.h"
#include "io/folder-update.h"
#include "io/folders.h"
#include "recognizer/folder/any-folder.h"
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

// An online folder that has no graph, or a folder that the options describe, is taken for one from training.
bool IsWholeModel(const FitOptions& options) {
  const std::string& folder = options.init;
  if (recognizer::IsModelFolder(folder) || io::PathExists(folder + "/checkpoint")) return true;
  const bool from_training = io::PathExists(folder + "/final.mdl") && io::PathExists(folder + "/tree") &&
                             io::PathExists(folder + "/phones.txt");
  const bool described = !options.feature_config.empty() || !options.feature_type.empty() || options.HasIvectors();
  return recognizer::IsPublishedFolder(folder) && !(from_training && (described || !recognizer::HasGraph(folder)));
}

// This is also how one of our own models gets a new graph in place of a lost one.
recognizer::WholeModel ReadWithGraphIfSound(const FitOptions& options) {
  const std::string& folder = options.init;
  try {
    return recognizer::ReadWholeModel(folder);
  } catch (const Error&) {
    const bool preserves = options.specialize >= 0 && options.specialize < 1;
    if (preserves || !recognizer::IsModelFolder(folder) || recognizer::HoldsPublishedModel(folder)) throw;
  }
  return recognizer::ReadWithoutGraph(folder, recognizer::ReadModelSettings(folder));
}

recognizer::WholeModel ReadFolderOfTraining(const FitOptions& options, const data::DataDir& data) {
  for (const char* name : {"final.mdl", "tree", "phones.txt"}) {
    if (io::PathExists(options.init + "/" + name)) continue;
    Fail(ErrorKind::kNotFound,
         "`init`={} must be a model of ours or Vosk's, or the folder that has final.mdl, tree and phones.txt, and it "
         "has no {}",
         options.init, name);
  }
  recognizer::WholeModel model;
  io::ReadOneVersion(options.init, {"final.mdl"},
                     [&] { model = recognizer::ReadWithoutGraph(options.init, KaldiSettings(options, data)); });
  if (!options.cmvn.empty() && !io::PathExists(options.init + "/cmvn_opts"))
    model.settings.features.cmvn = options.cmvn;
  return model;
}

// One of our own models has something to forget if it has a general vocabulary.
float UsualSpecialization(const FitOptions& options, const InitialModel& model) {
  const bool general = model.grammar && model.words.NextId() > kGeneralVocabulary;
  const bool can_stay_near = options.num_epochs != 0 && !model.has_new_input && options.realign_at <= 0;
  return model.published || (general && can_stay_near) ? 0.5F : 1;
}

}  // namespace

InitialModel ReadInitialModel(const FitOptions& options, const data::DataDir& data) {
  const std::string& folder = options.init;
  if (!io::IsFolder(folder))
    Fail(ErrorKind::kBadSetting,
         "`init`={} must be the folder of a model, such as one that has final.mdl, tree and phones.txt", folder);
  if (options.sample_rate != 0)
    Fail(ErrorKind::kBadSetting, "`sample_rate` cannot be changed in fine-tuning; audio is resampled to the model's");
  const bool whole = IsWholeModel(options);
  if (whole && (!options.feature_config.empty() || !options.feature_type.empty())) {
    Fail("{} has its own features, so `feature_config` and `feature_type` do not apply", folder);
  }
  InitialModel model{whole ? ReadWithGraphIfSound(options) : ReadFolderOfTraining(options, data)};
  const recognizer::ModelSettings trained = model.settings;
  ApplyOverrides(options, data, model.settings);
  const std::string& cmvn = model.settings.features.cmvn;
  if (options.num_epochs == 0 && (trained.features.cmvn == "none") != (cmvn == "none")) {
    Fail(ErrorKind::kBadSetting,
         "the model was trained with `cmvn`={}, and needs training to do with {}; leave `num_epochs`=0 out",
         trained.features.cmvn, cmvn);
  }
  model.has_new_input =
      trained.features.cmvn != cmvn || trained.frame_subsampling_factor != model.settings.frame_subsampling_factor;
  if (model.extractor && (cmvn == "speaker" || cmvn == "utterance"))
    Fail(ErrorKind::kBadSetting, "`cmvn`={} needs whole utterances, but the model's extractor runs on a stream", cmvn);
  model.specialize = options.specialize >= 0 ? options.specialize : UsualSpecialization(options, model);
  if (model.IsPreserved() && (model.has_new_input || options.realign_at > 0)) {
    Fail(ErrorKind::kBadSetting,
         "the network cannot stay near the original under another `cmvn`, `frame_subsampling_factor` or `realign_at`; "
         "add `specialize`=1");
  }
  return model;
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

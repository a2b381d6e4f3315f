#include "fit/train/initial-model.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "decoder/lang/lang.h"
#include "feat/cmvn.h"
#include "io/file.h"
#include "io/folders.h"

namespace doppio {
namespace {

// The commonest among some recordings spread over the corpus, but no more than speech needs.
int32_t UsualSampleRate(const DataDir& data) {
  constexpr int32_t kHighest = 16000;
  constexpr size_t kProbes = 20;
  std::map<int32_t, int> votes;
  UtteranceReader reader;
  for (size_t i = 0; i < data.utterances.size(); i += data.utterances.size() / kProbes + 1) {
    try {
      ++votes[std::clamp(reader.ReadAudio(data.utterances[i]).sample_rate, 4000, kHighest)];
    } catch (const Error&) {  // The pass over the whole corpus lists it.
    }
  }
  if (votes.empty()) return kHighest;
  return std::max_element(votes.begin(), votes.end(), [](auto a, auto b) { return a.second < b.second; })->first;
}

void ReadFeatureConfig(const std::string& type, const std::string& path, FeatureSettings& features) {
  features.type = type;
  const std::string name = ToLower(std::filesystem::path(path).filename().string());
  for (const char* known : {"fbank", "mfcc"}) {
    if (type.empty() && name.find(known) != std::string::npos) features.type = known;
  }
  if (features.type != "fbank" && features.type != "mfcc") {
    Fail("say with --feature-type=fbank or --feature-type=mfcc which features {} is for", path);
  }
  features.ReadConfig(path);
}

void RequireStoredFeatures(const DataDir& data) {
  if (!data.has_features) Fail("the features are external, but there is no {}/feats.scp", data.path);
}

void ReadKaldiNormalization(const std::string& folder, FeatureSettings& features) {
  if (PathExists(folder + "/online_cmvn")) {
    features.cmvn = "online";
    features.global_stats = ReadObject<DoubleMatrix>(folder + "/global_cmvn.stats");
    return;
  }
  const std::string path = folder + "/cmvn_opts";
  if (!PathExists(path)) Fail("{} is missing; say with --cmvn how the model's features are normalized", path);
  CmvnOptions cmvn;
  Flags flags;
  flags.Add(cmvn.norm_means, "norm-means", "");
  flags.Add(cmvn.norm_vars, "norm-vars", "");
  ForEachLine(path, [&](std::string_view line) {
    for (const std::string_view option : SplitWords(line)) flags.Apply(option);
  });
  features.cmvn = cmvn.norm_means ? "speaker" : "none";
  features.norm_vars = cmvn.norm_vars;
}

ModelSettings KaldiSettings(const FitOptions& options, const DataDir& data) {
  const std::string& folder = options.init;
  ModelSettings settings;
  std::string config = options.feature_config;
  for (const char* name : {"mfcc_hires.conf", "conf/mfcc_hires.conf", "conf/mfcc.conf", "conf/fbank.conf"}) {
    if (config.empty() && PathExists(folder + "/" + name)) config = folder + "/" + name;
  }
  if (options.feature_type == FeatureSettings::kExternal || (config.empty() && data.has_features)) {
    settings.features.type = FeatureSettings::kExternal;
  } else if (config.empty()) {
    Fail("{} does not say how its features are made; give that, as in --feature-config=conf/mfcc_hires.conf", folder);
  } else {
    ReadFeatureConfig(options.feature_type, config, settings.features);
  }
  if (options.cmvn.empty()) ReadKaldiNormalization(folder, settings.features);
  if (const std::string path = folder + "/frame_subsampling_factor"; PathExists(path)) {
    const std::vector<int32_t> numbers = ReadIntegers(path);
    settings.frame_subsampling_factor = numbers.size() == 1 ? numbers[0] : 0;
    if (settings.frame_subsampling_factor < 1 || settings.frame_subsampling_factor > 100) {
      Fail("{}: expected a number from 1 to 100, such as 3", path);
    }
  }
  return settings;
}

void ApplyOverrides(const FitOptions& options, const DataDir& data, ModelSettings& settings) {
  if (!options.cmvn.empty()) settings.features.cmvn = options.cmvn;
  if (options.frame_subsampling_factor > 0) settings.frame_subsampling_factor = options.frame_subsampling_factor;
  if (options.acoustic_scale > 0) settings.acoustic_scale = options.acoustic_scale;
  if (settings.features.type == FeatureSettings::kExternal) RequireStoredFeatures(data);
}

}  // namespace

InitialModel ReadInitialModel(const FitOptions& options, const DataDir& data) {
  const std::string& folder = options.init;
  if (!IsFolder(folder)) Fail("--init={} must be the folder that has final.mdl, tree and phones.txt", folder);
  if (options.sample_rate != 0)
    Fail("--sample-rate cannot be changed in fine-tuning; audio is resampled to the model's");
  const bool ours = IsModelFolder(folder) || PathExists(folder + "/checkpoint");
  if (ours && (!options.feature_config.empty() || !options.feature_type.empty())) {
    Fail("{} has its own features, so --feature-config and --feature-type do not apply", folder);
  }
  InitialModel initial{ours ? ReadModelSettings(folder) : ModelSettings(), ReadAcousticModel(folder + "/final.mdl"),
                       ReadObject<Tree>(folder + "/tree"), ReadSymbolTable(folder + "/phones.txt")};
  if (!ours) initial.settings = KaldiSettings(options, data);
  ApplyOverrides(options, data, initial.settings);

  const TransitionModel& transitions = initial.model.transitions;
  if (transitions.topology().IsPlain() || !initial.model.priors.empty()) {
    Fail("{}/final.mdl is not a chain model, and only those can be fine-tuned here", folder);
  }
  if (initial.tree.NumPdfs() != transitions.NumPdfs() || initial.model.OutputDim() != transitions.NumPdfs()) {
    Fail("{}: the tree has {} pdfs, the transition model {} and the network {}; they do not belong together", folder,
         initial.tree.NumPdfs(), transitions.NumPdfs(), initial.model.OutputDim());
  }
  for (const int32_t phone : transitions.topology().phones()) {
    if (!initial.phones.symbols().contains(phone)) Fail("{}/phones.txt lacks the model's phone {}", folder, phone);
  }
  return initial;
}

ModelSettings ChooseModelSettings(const FitOptions& options, const DataDir& data) {
  ModelSettings settings;
  FeatureSettings& features = settings.features;
  if (!options.feature_config.empty()) {
    ReadFeatureConfig(options.feature_type, options.feature_config, features);
  } else if (!data.has_audio || options.feature_type == FeatureSettings::kExternal) {
    features.type = FeatureSettings::kExternal;
  } else {
    const int32_t rate = options.sample_rate > 0 ? options.sample_rate : UsualSampleRate(data);
    features.config = fmt::format("--sample-frequency={}\n--num-mel-bins={}\n--low-freq=20\n--high-freq={}\n", rate,
                                  rate < 8000 ? 23 : 40, -rate / 40);
    if (options.feature_type == "mfcc") {
      features.type = "mfcc";
      features.config += fmt::format("--num-ceps={}\n--use-energy=false\n", rate < 8000 ? 23 : 40);
    }
  }
  ApplyOverrides(options, data, settings);
  return settings;
}

}  // namespace doppio

#include "recognizer/folder/model-config.h"

#include "base/error.h"
#include "base/text.h"
#include "io/folders.h"
#include "recognizer/folder/feature-config.h"
#include "recognizer/folder/online-config.h"
#include "recognizer/folder/option-texts.h"

namespace doppio::recognizer {
namespace {

// Version 2 is version 1 with rescore/. Version 3 is for a published model: model.conf has its stream settings, and it
// may have an extractor and a look-ahead graph. A folder is written in the first version that can hold it.
constexpr int32_t kFormatVersion = 3;

// Every feature option has a default, so only this shows that none was lost.
constexpr std::string_view kEndOfFeatures = "# End of the options";

void ReadFeatures(const std::string& path, feat::FeatureSettings& features) {
  ReadFeatureConfig(path, features);
  if (io::ReadWholeFile(path).find(kEndOfFeatures) != std::string::npos) return;
  Fail("{}: there is no line '{}'; the file may be truncated", path, kEndOfFeatures);
}

void CheckIsModelFolder(const std::string& folder) {
  io::CheckFolderIsComplete(folder);
  if (IsModelFolder(folder)) return;
  if (!io::PathExists(folder)) Fail(SystemKind(), "there is no model folder {}: {}", folder, SystemReason());
  if (!io::IsFolder(folder))
    Fail("{} is a file; give a model's folder, and unpack it first if it is an archive", folder);
  if (io::PathExists(folder + "/checkpoint")) {
    Fail("the training in {} has not finished; the same nnet3-fit command resumes it", folder);
  }
  if (io::PathExists(folder + "/final.mdl")) {
    Fail(
        "{0} has no model.conf, so it seems to be Kaldi's; 'nnet3-fit --init={0} --num-epochs=0 --lexicon=LEXICON "
        "DATA-DIR NEW-FOLDER' imports it",
        folder);
  }
  Fail("{} is not a model folder from nnet3-fit: it has no model.conf", folder);
}

// Before anything else, since a later version may have options that are unknown here.
int32_t ReadVersion(const std::string& path) {
  std::optional<int32_t> version;
  ForEachLine(path, [&](std::string_view line) {
    line = line.substr(0, line.find('#'));
    if (Flags::NameOf(line) != "format-version") return;
    version = ParseNumber<int32_t>(Trim(line.substr(line.find('=') + 1)));
    if (!version) Fail("expected a whole number as the version, found '{}'", Printable(line));
  });
  if (!version) Fail("{}: there is no --format-version, so it is empty or nnet3-fit did not write it", path);
  if (*version > kFormatVersion) {
    Fail(ErrorKind::kUnsupported,
         "{}: the folder has format version {}, and this Doppio reads up to {}; use a later release", path, *version,
         kFormatVersion);
  }
  return *version;
}

// The options that must be there come last, and so show that the file is whole.
std::string ConfigText(const WholeModel& model) {
  const ModelSettings& settings = model.settings;
  std::string text = fmt::format("--format-version={}\n", model.published ? 3 : model.rescorer ? 2 : 1);
  if (model.published) {
    text += fmt::format("{}{}--graph-scale={}\n--rescore={}\n", DecodingOptionsText(model.streaming),
                        OptionsText(model.streaming.silence), model.streaming.graph_scale, model.rescorer != nullptr);
  }
  return text + fmt::format(
                    "--feature-type={}\n--cmvn={}\n--norm-vars={}\n--frame-subsampling-factor={}\n"
                    "--acoustic-scale={}\n--letters={}\n",
                    settings.features.type, settings.features.cmvn, settings.features.norm_vars,
                    settings.frame_subsampling_factor, settings.acoustic_scale, settings.letters);
}

}  // namespace

FolderConfig ReadConfig(const std::string& folder) {
  CheckIsModelFolder(folder);
  const int32_t version = ReadVersion(folder + "/model.conf");
  FolderConfig config{.published = version == 3, .rescores = version == 2};
  ModelSettings& settings = config.settings;
  feat::FeatureSettings& features = settings.features;
  Flags flags;
  OnlineConfig online;
  float graph_scale = 1;
  if (config.published) {
    DeclareDecoding(flags, online);
    recognizer::Declare(flags, online.silence);
    flags.Add(graph_scale, "graph-scale", "").Positive();
    flags.Add(config.rescores, "rescore", "");
  }
  flags.Ignore("format-version", 1);
  flags.Add(features.type, "feature-type", "").OneOf({"fbank", "mfcc", feat::FeatureSettings::kExternal});
  flags.Add(features.cmvn, "cmvn", "").OneOf({"online", "utterance", "speaker", "none"});
  flags.Add(features.norm_vars, "norm-vars", "");
  flags.Add(settings.frame_subsampling_factor, "frame-subsampling-factor", "").Between(1, 100);
  flags.Add(settings.acoustic_scale, "acoustic-scale", "").Positive();
  flags.Add(settings.letters, "letters", "");
  flags.ApplyFile(folder + "/model.conf");
  for (const char* name :
       {"feature-type", "cmvn", "norm-vars", "frame-subsampling-factor", "acoustic-scale", "letters"}) {
    if (!flags.Given(name)) Fail("{}/model.conf: there is no --{}; the file may be truncated", folder, name);
  }
  if (features.type != feat::FeatureSettings::kExternal) ReadFeatures(folder + "/features.conf", features);
  if (features.cmvn == "online") features.global_stats = ReadObject<DoubleMatrix>(folder + "/global_cmvn.stats");
  if (!config.published) return config;
  if (features.cmvn == "online") features.online_cmvn = ReadOnlineCmvnConfig(folder + "/online_cmvn.conf");
  config.streaming = StreamSettingsOf(online);
  config.streaming.graph_scale = graph_scale;
  return config;
}

bool IsModelFolder(const std::string& folder) { return io::PathExists(folder + "/model.conf"); }

bool HoldsPublishedModel(const std::string& folder) { return ReadVersion(folder + "/model.conf") == 3; }

ModelSettings ReadModelSettings(const std::string& folder) { return ReadConfig(folder).settings; }

void WriteConfig(io::FolderUpdate& folder, const WholeModel& model) {
  const feat::FeatureSettings& features = model.settings.features;
  if (features.type != feat::FeatureSettings::kExternal) {
    folder.WriteText("features.conf", fmt::format("{}{}\n", features.config, kEndOfFeatures));
  }
  if (features.cmvn == "online") folder.WriteObject("global_cmvn.stats", features.global_stats, true);
  if (features.cmvn == "online" && model.published)
    folder.WriteText("online_cmvn.conf", OptionsText(features.online_cmvn));
  folder.WriteText("model.conf", ConfigText(model));
}

}  // namespace doppio::recognizer

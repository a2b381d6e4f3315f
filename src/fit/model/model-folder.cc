#include "fit/model/model-folder.h"

#include "base/error.h"
#include "base/text.h"
#include "decoder/graph/graph-file.h"
#include "fit/files.h"
#include "io/file.h"

namespace doppio {
namespace {

void CheckIsModelFolder(const std::string& folder) {
  if (IsModelFolder(folder)) return;
  if (!PathExists(folder)) Fail("there is no model folder {}: {}", folder, SystemReason());
  if (!IsFolder(folder)) Fail("{} is a file; give the folder that nnet3-fit wrote", folder);
  if (PathExists(folder + "/checkpoint")) {
    Fail("the training in {} has not finished; the same nnet3-fit command resumes it", folder);
  }
  if (PathExists(folder + "/final.mdl")) {
    Fail("{0} has no model.conf, so it seems to be Kaldi's; nnet3-fit --init={0} --num-epochs=0 imports it", folder);
  }
  Fail("{} is not a model folder: it has no model.conf", folder);
}

// Before anything else, since a later version may have options that are unknown here.
void CheckVersion(const std::string& path) {
  constexpr std::string_view kKey = "--format-version=";
  std::optional<int32_t> version;
  ForEachLine(path, [&](std::string_view line) {
    if (line.starts_with(kKey)) version = ParseNumber<int32_t>(line.substr(kKey.size()));
  });
  if (!version) Fail("{}: there is no --format-version, so nnet3-fit did not write this", path);
  if (*version > ModelSettings::kFormatVersion) {
    Fail("{}: the folder has format version {}, and this Doppio reads up to {}; use a later release", path, *version,
         ModelSettings::kFormatVersion);
  }
}

}  // namespace

bool IsModelFolder(const std::string& folder) { return PathExists(folder + "/model.conf"); }

ModelSettings ReadModelSettings(const std::string& folder) {
  CheckIsModelFolder(folder);
  CheckVersion(folder + "/model.conf");
  ModelSettings settings;
  FeatureSettings& features = settings.features;
  Flags flags;
  flags.Ignore("format-version", 1);
  flags.Add(features.type, "feature-type", "").OneOf({"fbank", "mfcc", FeatureSettings::kExternal});
  flags.Add(features.cmvn, "cmvn", "").OneOf({"online", "utterance", "speaker", "none"});
  flags.Add(features.norm_vars, "norm-vars", "");
  flags.Add(settings.frame_subsampling_factor, "frame-subsampling-factor", "").Between(1, 100);
  flags.Add(settings.acoustic_scale, "acoustic-scale", "").Positive();
  flags.Add(settings.letters, "letters", "");
  flags.ApplyFile(folder + "/model.conf");
  if (features.type != FeatureSettings::kExternal) features.ReadConfig(folder + "/features.conf");
  if (features.cmvn == "online") features.global_stats = ReadObject<DoubleMatrix>(folder + "/global_cmvn.stats");
  return settings;
}

ModelFolder ReadModelFolder(const std::string& folder) {
  ModelFolder contents{ReadModelSettings(folder), ReadAcousticModel(folder + "/final.mdl"),
                       ReadSymbolTable(folder + "/phones.txt"), ReadSymbolTable(folder + "/graph/words.txt")};
  contents.graph = ReadDecodingGraph(folder + "/graph/HCLG.fst", contents.model.transitions);
  return contents;
}

void WriteModelFolder(const std::string& folder, const ModelFolder& contents, const Tree& tree,
                      const Lexicon& lexicon) {
  const ModelSettings& settings = contents.settings;
  const FeatureSettings& features = settings.features;
  RemoveFile(folder + "/model.conf");
  MakeFolder(folder + "/graph");
  WriteObject(folder + "/final.mdl", contents.model, true);
  WriteObject(folder + "/tree", tree, true);
  WriteSymbolTable(folder + "/phones.txt", contents.phones);
  WriteSymbolTable(folder + "/graph/words.txt", contents.words);
  Output graph(folder + "/graph/HCLG.fst");
  CommitDecodingGraph(graph, contents.graph, contents.model.transitions);
  std::string lines;
  for (const Pronunciation& entry : lexicon) lines += fmt::format("{} {}\n", entry.word, Join(entry.phones, " "));
  WriteWholeFile(folder + "/lexicon.txt", lines);
  if (features.type != FeatureSettings::kExternal) WriteWholeFile(folder + "/features.conf", features.config);
  if (features.cmvn == "online") WriteObject(folder + "/global_cmvn.stats", features.global_stats, true);
  WriteWholeFile(folder + "/model.conf",
                 fmt::format("--format-version={}\n--feature-type={}\n--cmvn={}\n--norm-vars={}\n"
                             "--frame-subsampling-factor={}\n--acoustic-scale={}\n--letters={}\n",
                             ModelSettings::kFormatVersion, features.type, features.cmvn, features.norm_vars,
                             settings.frame_subsampling_factor, settings.acoustic_scale, settings.letters));
}

char PositionInWord(std::string_view phone) {
  const bool marked = phone.size() > 2 && phone[phone.size() - 2] == '_';
  return marked && std::string_view("BIES").find(phone.back()) != std::string_view::npos ? phone.back() : '\0';
}

}  // namespace doppio

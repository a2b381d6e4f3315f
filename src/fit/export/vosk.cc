#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "fit/export/export.h"
#include "fit/files.h"
#include "fit/model/recognizer.h"
#include "nnet3/model/export.h"
#include "nnet3/model/operations.h"
#include "wfst/fst-io.h"

namespace doppio {
namespace {

// Vosk multiplies the graph's costs by this before it chooses a result. Scaling the acoustic ones alike keeps the
// balance.
constexpr float kVoskGraphScale = 0.9F;

void CheckVoskCanRun(const ModelFolder& folder) {
  const FeatureSettings& features = folder.settings.features;
  if (features.type == FeatureSettings::kExternal)
    Fail("its features are of an unknown kind, so Vosk cannot make them");
  if (features.cmvn != "online" && features.cmvn != "none") {
    Fail("it normalizes features by {}, which Vosk cannot do; fine-tune it with nnet3-fit --cmvn=none --init=...",
         features.cmvn);
  }
  if (features.cmvn == "online") {
    Warn(
        "Vosk 0.3.45 subtracts only the global mean, so some transcripts will differ; with --cmvn=none they would not");
  }
  const Nnet& nnet = folder.model.nnet;
  if (nnet.FindNode("ivector") != nullptr) Fail("it needs i-vectors, and Doppio has no extractor to give to Vosk");
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (nnet.component(i).Type() != "SequenceReverseComponent") continue;
    Fail("component '{}' needs whole utterances, but Vosk decodes a stream", nnet.ComponentName(i));
  }
}

// Only an empty folder or an earlier export is written into.
void PrepareDestination(const std::string& folder) {
  std::error_code error;
  if (PathExists(folder) && !std::filesystem::is_empty(folder, error) && !PathExists(folder + "/am/doppio-export")) {
    Fail("{} exists and is not an earlier export; give a new folder", folder);
  }
  MakeFolder(folder + "/am");
  WriteWholeFile(folder + "/am/doppio-export", "nnet3-export wrote this folder, and may replace its files.\n");
  MakeFolder(folder + "/conf");
  MakeFolder(folder + "/graph/phones");
  for (const char* name : {"conf/model.conf", "conf/mfcc.conf", "conf/fbank.conf", "am/global_cmvn.stats",
                           "graph/phones/word_boundary.int"}) {
    RemoveFile(folder + "/" + name);
  }
}

}  // namespace

void ExportVosk(const std::string& model_folder, const std::string& destination) {
  ModelFolder folder = ReadModelFolder(model_folder);
  WithContext(model_folder, [&] {
    CheckVoskCanRun(folder);
    PrepareForTest(folder.model.nnet);
    ExportForKaldi(folder.model.nnet);
  });
  const FeatureSettings& features = folder.settings.features;
  PrepareDestination(destination);
  WriteObject(destination + "/am/final.mdl", folder.model, true);
  if (features.cmvn == "online") WriteObject(destination + "/am/global_cmvn.stats", features.global_stats, true);
  WriteWholeFile(fmt::format("{}/conf/{}.conf", destination, features.type),
                 features.config + "--allow-downsample=true\n--allow-upsample=true\n");
  WriteFst(destination + "/graph/HCLG.fst", folder.graph, FstType::kConst);
  WriteSymbolTable(destination + "/graph/words.txt", folder.words);

  const std::map<char, std::string_view> places{
      {'\0', "nonword"}, {'B', "begin"}, {'I', "internal"}, {'E', "end"}, {'S', "singleton"}};
  std::string boundaries;
  std::vector<int32_t> silences;
  bool marked = false;
  for (const int32_t phone : folder.model.transitions.topology().phones()) {
    const std::string& name = folder.phones.Symbol(phone);
    const char position = PositionInWord(name);
    marked |= position != 0;
    boundaries += fmt::format("{} {}\n", phone, places.at(position));
    if (silences.empty() || ToLower(name.substr(0, name.size() - (position != 0 ? 2 : 0))) == "sil")
      silences.push_back(phone);
  }
  if (marked) WriteWholeFile(destination + "/graph/phones/word_boundary.int", boundaries);
  WriteWholeFile(
      destination + "/conf/model.conf",
      fmt::format("--min-active=200\n--max-active={}\n--beam={}\n--lattice-beam=4\n--acoustic-scale={:g}\n"
                  "--frame-subsampling-factor={}\n--endpoint.silence-phones={}\n",
                  Recognizer::kMaxActive, Recognizer::kBeam, kVoskGraphScale * folder.settings.acoustic_scale,
                  folder.settings.frame_subsampling_factor, Join(silences, ":")));
}

}  // namespace doppio

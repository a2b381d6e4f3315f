#include "recognizer/folder/vosk-export.h"

#include <filesystem>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "io/folder-update.h"
#include "io/folders.h"
#include "lang/graph/graph-file.h"
#include "lang/word-positions.h"
#include "nnet3/model/export.h"
#include "nnet3/model/operations.h"
#include "recognizer/folder/rescorer-files.h"

namespace doppio::recognizer {
namespace {

void CheckVoskCanRun(const ModelParts& folder) {
  const feat::FeatureSettings& features = folder.settings.features;
  if (features.type == feat::FeatureSettings::kExternal)
    Fail(ErrorKind::kUnsupported, "its features are of an unknown kind, so Vosk cannot make them");
  if (features.cmvn != "online" && features.cmvn != "none") {
    Fail(ErrorKind::kUnsupported,
         "it normalizes features by {}, which Vosk cannot do; fine-tune it with nnet3-fit --cmvn=none --init=...",
         features.cmvn);
  }
  if (features.cmvn == "online") {
    Warn(
        "Vosk 0.3.45 subtracts only the global mean, so some transcripts will differ; those of a model from nnet3-fit "
        "--cmvn=none would not");
  }
  const Nnet& nnet = folder.model.nnet;
  if (nnet.FindNode("ivector") != nullptr)
    Fail(ErrorKind::kUnsupported, "it needs i-vectors, and Doppio has no extractor to give to Vosk");
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (nnet.component(i).Type() != "SequenceReverseComponent") continue;
    Fail(ErrorKind::kUnsupported, "component '{}' needs whole utterances, but Vosk decodes a stream",
         nnet.ComponentName(i));
  }
}

constexpr std::string_view kSignature = "am/doppio-export";

// Only a folder without files, or an earlier export, is written into.
void CheckDestination(const std::string& folder) {
  io::SettleFolder(folder);
  if (!io::PathExists(folder) || io::PathExists(fmt::format("{}/{}", folder, kSignature))) return;
  std::error_code error;
  const std::filesystem::recursive_directory_iterator entries(folder, error);
  if (error || !std::all_of(begin(entries), end(entries), [](const auto& entry) {
        return entry.is_directory() || entry.path().filename().string().starts_with(".doppio-");
      })) {
    Fail("{} exists and is not an earlier export; give a new folder", folder);
  }
}

}  // namespace

void WriteVoskFolder(ModelParts folder, const std::string& name, const std::string& destination) {
  WithContext(name, [&] {
    CheckVoskCanRun(folder);
    PrepareForTest(folder.model.nnet);
    nnet3::ExportForKaldi(folder.model.nnet);
  });
  const feat::FeatureSettings& features = folder.settings.features;
  CheckDestination(destination);
  io::FolderUpdate update(destination);
  for (const char* file :
       {"conf/mfcc.conf", "conf/fbank.conf", "am/global_cmvn.stats", "graph/phones/word_boundary.int"}) {
    update.Remove(file);
  }
  update.WriteText(kSignature, "nnet3-export wrote this folder, and may replace its files.\n");
  if (features.cmvn == "online") update.WriteObject("am/global_cmvn.stats", features.global_stats, true);
  update.WriteText(fmt::format("conf/{}.conf", features.type),
                   features.config + "--allow-downsample=true\n--allow-upsample=true\n");
  update.WriteBinary("graph/HCLG.fst", [&](Writer& out) {
    lang::WriteDecodingGraph(out, ToFst(*folder.graph.left), folder.model.transitions, folder.phones, folder.words);
  });
  update.WriteText("graph/words.txt", wfst::ToText(folder.words));
  WriteRescorer(update, folder.rescorer.get());

  std::string boundaries;
  std::vector<int32_t> silences;
  for (const int32_t phone : folder.model.transitions.topology().phones()) {
    const std::string& symbol = folder.phones.Symbol(phone);
    boundaries += fmt::format("{} {}\n", phone, lang::WordBoundaryName(symbol));
    if (silences.empty() || ToLower(lang::WithoutPosition(symbol)) == "sil") silences.push_back(phone);
  }
  if (lang::HasWordPositions(folder.phones)) update.WriteText("graph/phones/word_boundary.int", boundaries);
  update.WriteText(
      "conf/model.conf",
      fmt::format("--min-active=200\n--max-active={}\n--beam={}\n--lattice-beam={:g}\n--acoustic-scale={:g}\n"
                  "--frame-subsampling-factor={}\n--endpoint.silence-phones={}\n",
                  ModelSettings::kMaxActive, ModelSettings::kBeam, folder.rescorer ? kRescoringLatticeBeam : 4,
                  kVoskGraphScale * folder.settings.acoustic_scale, folder.settings.frame_subsampling_factor,
                  Join(silences, ":")));
  update.WriteObject("am/final.mdl", folder.model, true);
  update.WithholdLast();
  update.Commit();
}

}  // namespace doppio::recognizer

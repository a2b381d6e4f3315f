#include "recognizer/folder/model-folder.h"

#include <algorithm>

#include "base/error.h"
#include "base/flags.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folders.h"
#include "lang/graph/graph-file.h"
#include "recognizer/folder/feature-config.h"
#include "recognizer/folder/graph-folder.h"
#include "recognizer/folder/rescorer-files.h"

namespace doppio::recognizer {
namespace {

// Version 2 is version 1 with rescore/. A folder without that is still written as version 1.
constexpr int32_t kFormatVersion = 2;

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

// The words of a lexicon that is spelt out come from transcripts, so "a(1)" and ";;;" mean nothing special.
lang::Lexicon ReadSpellings(const std::string& path) {
  lang::Lexicon lexicon;
  ForEachLine(path, [&](std::string_view line) {
    const std::vector<std::string_view> fields = SplitWords(line);
    lexicon.push_back({std::string(fields[0]), {fields.begin() + 1, fields.end()}});
  });
  return lexicon;
}

wfst::SymbolTable ReadPhones(const std::string& folder, const hmm::TransitionModel& transitions) {
  wfst::SymbolTable phones = wfst::ReadSymbolTable(folder + "/phones.txt");
  for (const int32_t phone : transitions.topology().phones()) {
    if (!phones.symbols().contains(phone)) Fail("{}/phones.txt lacks the model's phone {}", folder, phone);
  }
  return phones;
}

// Never both files, or an edit to one of them would be ignored.
void WriteLexicon(io::FolderUpdate& folder, const lang::Lexicon& lexicon) {
  const bool weighted = std::any_of(lexicon.begin(), lexicon.end(),
                                    [](const lang::Pronunciation& entry) { return entry.probability != 1; });
  std::string lines;
  for (const lang::Pronunciation& entry : lexicon) {
    const std::string probability = weighted ? fmt::format(" {}", entry.probability) : "";
    lines += fmt::format("{}{} {}\n", entry.word, probability, Join(entry.phones, " "));
  }
  folder.WriteText(weighted ? "lexiconp.txt" : "lexicon.txt", lines);
  folder.Remove(weighted ? "lexicon.txt" : "lexiconp.txt");
}

}  // namespace

bool IsModelFolder(const std::string& folder) { return io::PathExists(folder + "/model.conf"); }

ModelSettings ReadModelSettings(const std::string& folder) {
  CheckIsModelFolder(folder);
  ReadVersion(folder + "/model.conf");
  ModelSettings settings;
  feat::FeatureSettings& features = settings.features;
  Flags flags;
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
  return settings;
}

ModelParts ReadModelFolder(const std::string& folder) {
  ModelParts contents;
  io::ReadOneVersion(folder, {"final.mdl"}, [&] {
    contents = {ReadModelSettings(folder), ReadModelOfFolder(folder)};
    contents.phones = ReadPhones(folder, contents.model.transitions);
    contents.words = wfst::ReadSymbolTable(folder + "/graph/words.txt");
    const wfst::OpenedGraph graph = lang::OpenDecodingGraph(folder + "/graph/HCLG.fst", contents.model.transitions);
    contents.graph.left = graph.source;
    CheckHasPhones(contents, graph);
    CheckHasWords(contents.words, folder + "/graph/words.txt", graph);
    if (ReadVersion(folder + "/model.conf") < 2) return;
    contents.rescorer = ReadRescorer(folder);
    contents.streaming.search.lattice_beam = kRescoringLatticeBeam;
  });
  return contents;
}

nnet3::AcousticModel ReadModelOfFolder(const std::string& folder) {
  return nnet3::ReadAcousticModel(folder + "/final.mdl");
}

TrainableParts ReadTrainableParts(const std::string& folder, ModelSettings settings) {
  TrainableParts parts{std::move(settings), ReadModelOfFolder(folder), ReadObject<hmm::Tree>(folder + "/tree")};
  const hmm::TransitionModel& transitions = parts.model.transitions;
  if (transitions.topology().IsPlain() || !parts.model.priors.empty()) {
    Fail(ErrorKind::kUnsupported, "{}/final.mdl is not a chain model, and only those can be fine-tuned here", folder);
  }
  if (parts.tree.NumPdfs() != transitions.NumPdfs() || parts.model.OutputDim() != transitions.NumPdfs()) {
    Fail("{}: the tree has {} pdfs, the transition model {} and the network {}; they do not belong together", folder,
         parts.tree.NumPdfs(), transitions.NumPdfs(), parts.model.OutputDim());
  }
  parts.phones = ReadPhones(folder, transitions);
  return parts;
}

lang::Lexicon ReadLexiconOfModel(const std::string& folder, bool letters) {
  const std::string plain = folder + "/lexicon.txt";
  if (io::PathExists(plain)) return letters ? ReadSpellings(plain) : lang::ReadLexicon(plain, {.exact = true});
  const std::string weighted = folder + "/lexiconp.txt";
  if (!io::PathExists(weighted)) Fail("{} has no lexicon.txt; give the model's lexicon with `lexicon`", folder);
  return lang::ReadLexicon(weighted, {.with_probabilities = true, .exact = true});
}

void WriteModelFolder(io::FolderUpdate& folder, const ModelParts& contents, const hmm::Tree& tree,
                      const lang::Lexicon& lexicon) {
  const ModelSettings& settings = contents.settings;
  const feat::FeatureSettings& features = settings.features;
  folder.WriteObject("final.mdl", contents.model, true);
  folder.WriteObject("tree", tree, true);
  folder.WriteText("phones.txt", wfst::ToText(contents.phones));
  folder.WriteText("graph/words.txt", wfst::ToText(contents.words));
  folder.WriteBinary("graph/HCLG.fst", [&](Writer& out) {
    lang::WriteDecodingGraph(out, ToFst(*contents.graph.left), contents.model.transitions, contents.phones,
                             contents.words);
  });
  WriteRescorer(folder, contents.rescorer.get());
  WriteLexicon(folder, lexicon);
  for (const char* name : {"features.conf", "global_cmvn.stats"}) folder.Remove(name);
  if (features.type != feat::FeatureSettings::kExternal) {
    folder.WriteText("features.conf", fmt::format("{}{}\n", features.config, kEndOfFeatures));
  }
  if (features.cmvn == "online") folder.WriteObject("global_cmvn.stats", features.global_stats, true);
  folder.WriteText("model.conf",
                   fmt::format("--format-version={}\n--feature-type={}\n--cmvn={}\n--norm-vars={}\n"
                               "--frame-subsampling-factor={}\n--acoustic-scale={}\n--letters={}\n",
                               contents.rescorer ? 2 : 1, features.type, features.cmvn, features.norm_vars,
                               settings.frame_subsampling_factor, settings.acoustic_scale, settings.letters));
}

}  // namespace doppio::recognizer

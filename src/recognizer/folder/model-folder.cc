#include "recognizer/folder/model-folder.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/flags.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folders.h"
#include "lang/graph/graph-file.h"
#include "recognizer/folder/graph-folder.h"
#include "recognizer/folder/ivector-config.h"
#include "recognizer/folder/option-texts.h"
#include "recognizer/folder/rescorer-files.h"
#include "wfst/fst-io.h"

namespace doppio::recognizer {
namespace {

constexpr std::array kExtractorFiles{"/final.mat",   "/global_cmvn.stats", "/online_cmvn.conf",
                                     "/splice.conf", "/final.dubm",        "/final.ie"};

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

void WriteLexicon(io::FolderUpdate& folder, const lang::Lexicon& lexicon) {
  const bool weighted = std::any_of(lexicon.begin(), lexicon.end(),
                                    [](const lang::Pronunciation& entry) { return entry.probability != 1; });
  std::string lines;
  for (const lang::Pronunciation& entry : lexicon) {
    const std::string probability = weighted ? fmt::format(" {}", entry.probability) : "";
    lines += fmt::format("{}{} {}\n", entry.word, probability, Join(entry.phones, " "));
  }
  folder.WriteText(weighted ? "lexiconp.txt" : "lexicon.txt", lines);
}

// Empty if there is none.
lang::Lexicon ReadLexiconOfModel(const std::string& folder, bool letters) {
  const std::string plain = folder + "/lexicon.txt";
  if (io::PathExists(plain)) return letters ? ReadSpellings(plain) : lang::ReadLexicon(plain, {.exact = true});
  const std::string weighted = folder + "/lexiconp.txt";
  if (!io::PathExists(weighted)) return {};
  return lang::ReadLexicon(weighted, {.with_probabilities = true, .exact = true});
}

// The count of states tells a graph that the user has put in the place of the one that G.fst belongs to.
void ReadGrammar(const std::string& folder, WholeModel& model) {
  if (!io::PathExists(folder + "/graph/grammar.conf")) return;
  float penalty = 0;
  int32_t states = 0;
  Flags flags;
  flags.Add(penalty, "word-penalty", "").Between(-1000, 1000);
  flags.Add(states, "graph-states", "");
  flags.ApplyFile(folder + "/graph/grammar.conf");
  if (states != model.graph.left->NumStates()) return;
  model.word_penalty = penalty;
  if (!model.graph.right && io::PathExists(folder + "/graph/G.fst"))
    model.grammar = wfst::OpenGraph(folder + "/graph/G.fst").source;
}

void WriteGrammar(io::FolderUpdate& folder, const WholeModel& model) {
  folder.WriteText("graph/grammar.conf", fmt::format("--word-penalty={}\n--graph-states={}\n", model.word_penalty,
                                                     model.graph.left->NumStates()));
  folder.Remove("graph/G.fst");
  if (model.grammar)
    folder.WriteBinary("graph/G.fst", [&](Writer& out) { wfst::WriteFst(out, ToFst(*model.grammar)); });
}

}  // namespace

ModelParts ReadModelFolder(const std::string& folder) {
  ModelParts contents;
  io::ReadOneVersion(folder, {"final.mdl"}, [&] {
    const FolderConfig config = ReadConfig(folder);
    contents = {.settings = config.settings, .model = ReadModelOfFolder(folder), .streaming = config.streaming};
    contents.phones = ReadPhones(folder, contents.model.transitions);
    if (config.published) {
      ReadGraphFolder(folder + "/graph", contents);
      if (config.rescores) contents.rescorer = ReadRescorer(folder);
      if (contents.model.nnet.FindNode("ivector") == nullptr) return;
      const auto locate = [&](const std::string& path) { return fmt::format("{}/{}", folder, path); };
      return AdoptExtractor(ReadIvectorConfig(locate("ivector/extractor.conf")), locate, contents);
    }
    contents.words = wfst::ReadSymbolTable(folder + "/graph/words.txt");
    const wfst::OpenedGraph graph = lang::OpenDecodingGraph(folder + "/graph/HCLG.fst", contents.model.transitions);
    contents.graph.left = graph.source;
    CheckHasPhones(contents, graph);
    CheckHasWords(contents.words, folder + "/graph/words.txt", graph);
    if (config.rescores) AdoptRescorer(ReadRescorer(folder), contents);
  });
  return contents;
}

void ReadRestOfModelFolder(const std::string& folder, WholeModel& model) {
  model.published = HoldsPublishedModel(folder);
  CheckIsChainModel(model.model, folder);
  model.tree = ReadTreeOfModel(folder + "/tree", model.model);
  model.lexicon = ReadLexiconOfModel(folder, model.settings.letters);
  ReadGrammar(folder, model);
}

nnet3::AcousticModel ReadModelOfFolder(const std::string& folder) {
  return nnet3::ReadAcousticModel(folder + "/final.mdl");
}

WholeModel ReadWithoutGraph(const std::string& folder, ModelSettings settings) {
  WholeModel model{{std::move(settings), ReadModelOfFolder(folder)}};
  CheckIsChainModel(model.model, folder);
  model.tree = ReadTreeOfModel(folder + "/tree", model.model);
  model.phones = ReadPhones(folder, model.model.transitions);
  model.lexicon = ReadLexiconOfModel(folder, model.settings.letters);
  return model;
}

void CheckIsChainModel(const nnet3::AcousticModel& model, const std::string& folder) {
  if (!model.transitions.topology().IsPlain() && model.priors.empty()) return;
  Fail(ErrorKind::kUnsupported, "the final.mdl of {} is not a chain model, and only those can be changed here", folder);
}

hmm::Tree ReadTreeOfModel(const std::string& path, const nnet3::AcousticModel& model) {
  auto tree = ReadObject<hmm::Tree>(path);
  const int32_t pdfs = model.transitions.NumPdfs();
  if (tree.NumPdfs() != pdfs || model.OutputDim() != pdfs) {
    Fail("{}: the tree has {} pdfs, the transition model {} and the network {}; they do not belong together", path,
         tree.NumPdfs(), pdfs, model.OutputDim());
  }
  return tree;
}

std::vector<std::string> UsersFilesInTheWay(const std::string& folder, const WholeModel& model) {
  const auto lacks = [&](const std::string& name) { return !io::PathExists(folder + "/" + name); };
  std::vector<std::string> names;
  if (lacks("graph/grammar.conf")) names = {"graph/G.fst", "graph/HCLr.fst", "graph/Gr.fst", "graph/disambig_tid.int"};
  if (model.published && model.settings.features.cmvn == "online") names.emplace_back("online_cmvn.conf");
  for (const std::string name : kExtractorFiles) {
    if (model.extractor && lacks("ivector/extractor.conf")) names.push_back("ivector" + name);
  }
  std::erase_if(names, lacks);
  return names;
}

void WriteModelFolder(io::FolderUpdate& folder, const WholeModel& model) {
  for (const char* name : kModelFolderEntries) folder.Remove(name);
  folder.WriteObject("final.mdl", model.model, true);
  folder.WriteObject("tree", model.tree, true);
  folder.WriteText("phones.txt", wfst::ToText(model.phones));
  WriteGraphFolder(folder, model);
  WriteGrammar(folder, model);
  WriteRescorer(folder, model.rescorer.get());
  if (!model.lexicon.empty()) WriteLexicon(folder, model.lexicon);
  if (model.extractor) {
    WriteExtractorFiles(folder, model, "ivector");
    folder.WriteText("ivector/extractor.conf", OptionsText(model.extractor->options(), "ivector", "ivector"));
  }
  WriteConfig(folder, model);
}

void WriteExtractorFiles(io::FolderUpdate& folder, const WholeModel& model, const std::string& subfolder) {
  for (const std::string name : kExtractorFiles) {
    model.extractor ? folder.WriteText(subfolder + name, model.files.at("ivector" + name))
                    : folder.Remove(subfolder + name);
  }
}

void CheckDestination(const std::string& folder, std::string_view signature, std::string_view what) {
  io::SettleFolder(folder);
  if (!io::PathExists(folder) || io::PathExists(fmt::format("{}/{}", folder, signature))) return;
  std::error_code error;
  const std::filesystem::recursive_directory_iterator entries(folder, error);
  if (error || !std::all_of(begin(entries), end(entries), [](const auto& entry) {
        return entry.is_directory() || entry.path().filename().string().starts_with(".doppio-");
      })) {
    Fail("{} exists and is not an earlier {}; give a new folder", folder, what);
  }
}

}  // namespace doppio::recognizer

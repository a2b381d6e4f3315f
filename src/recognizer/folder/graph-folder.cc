#include "recognizer/folder/graph-folder.h"

#include <map>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "hmm/hmm-graph.h"
#include "io/file.h"
#include "io/folder-update.h"
#include "io/folders.h"
#include "lang/graph/graph-file.h"
#include "lang/lang.h"
#include "lang/word-positions.h"

namespace doppio::recognizer {
namespace {

std::vector<char> ReadWordBoundaries(const std::string& path, const hmm::TransitionModel& model) {
  static const std::map<std::string_view, char> kPlaces{
      {"nonword", 0}, {"begin", 'B'}, {"internal", 'I'}, {"end", 'E'}, {"singleton", 'S'}};
  std::map<int32_t, char> listed;
  ForEachLine(path, [&](std::string_view line) {
    const std::vector<std::string_view> fields = SplitWords(line);
    const std::optional<int32_t> phone = ParseNumber<int32_t>(fields[0]);
    if (fields.size() != 2 || !phone || !kPlaces.contains(fields[1]))
      Fail("expected a phone's id and its place, as in '5 begin', found '{}'", Printable(line));
    listed[*phone] = kPlaces.at(fields[1]);
  });
  std::vector<char> places(model.topology().phones().back() + 1);
  for (const int32_t phone : model.topology().phones()) {
    if (!listed.contains(phone))
      Fail("{} lacks the model's phone {}; it is truncated, or belongs to another model", path, phone);
    places[phone] = listed[phone];
  }
  return places;
}

// Those of the graph, which must be the model's too if it has any.
void AdoptPhones(const std::string& path, ModelParts& parts) {
  wfst::SymbolTable phones = wfst::ReadSymbolTable(path);
  for (const int32_t phone : parts.model.transitions.topology().phones()) {
    if (!phones.symbols().contains(phone) || !parts.phones.symbols().contains(phone)) continue;
    if (FoldCase(phones.Symbol(phone)) == FoldCase(parts.phones.Symbol(phone))) continue;
    Fail("the graph was made for another model: phone {} is '{}' in {}, and '{}' in the model", phone,
         Printable(phones.Symbol(phone)), path, Printable(parts.phones.Symbol(phone)));
  }
  parts.phones = std::move(phones);
}

}  // namespace

void CheckHasWords(const wfst::SymbolTable& words, const std::string& path, const wfst::OpenedGraph& graph) {
  const int32_t last = graph.mapped ? 0 : static_cast<int32_t>(OutputLabels(*graph.source).size() - 1);
  if (!graph.mapped && !words.symbols().contains(last))
    Fail("{} lacks the graph's word {}; it is truncated, or belongs to another graph", path, last);
  WithContext(path, [&] { lang::CheckWordsOfGraph(graph, words); });
}

void CheckHasPhones(const ModelParts& parts, const wfst::OpenedGraph& graph) {
  std::vector<char> places = parts.phone_places;
  const std::vector<int32_t>& phones = parts.model.transitions.topology().phones();
  if (places.empty() && lang::HasWordPositions(parts.phones)) {
    places.resize(phones.back() + 1);
    for (const auto& [id, name] : parts.phones.symbols()) {
      if (id < std::ssize(places)) places[id] = lang::PositionInWord(name);
    }
  }
  WithContext(parts.graph.left->name, [&] {
    lang::CheckPhonesOfGraph(graph, parts.phones);
    hmm::CheckWordsAreWhole(*parts.graph.left, parts.model.transitions, places);
  });
}

GraphParts ReadLookAheadGraph(const std::string& left, const std::string& right, const std::string& disambiguation,
                              wfst::SymbolTable& symbols) {
  const wfst::SharedSource lexicon =
      wfst::OpenGraph(left).source;  // First, since reading it takes more memory than it keeps.
  wfst::OpenedGraph grammar = wfst::OpenGraph(right);
  symbols = std::move(grammar.output_symbols);
  return {lexicon, grammar.source, lang::ReadIntegers(disambiguation)};
}

void ReadGraphFolder(const std::string& folder, ModelParts& parts) {
  io::CheckFolderIsComplete(folder);
  wfst::OpenedGraph with_words;
  if (io::PathExists(folder + "/HCLG.fst")) {
    with_words = lang::OpenDecodingGraph(folder + "/HCLG.fst", parts.model.transitions);
    parts.graph = {with_words.source};
    parts.words = std::move(with_words.output_symbols);
  } else {
    parts.graph =
        ReadLookAheadGraph(folder + "/HCLr.fst", folder + "/Gr.fst", folder + "/disambig_tid.int", parts.words);
    with_words.source = parts.graph.right;
    for (const std::string name : {"/HCLr.fst", "/Gr.fst"}) parts.paths["graph" + name] = folder + name;
  }
  if (parts.words.symbols().empty()) {
    parts.words = wfst::ReadSymbolTable(folder + "/words.txt");
    CheckHasWords(parts.words, folder + "/words.txt", with_words);
  }
  if (io::PathExists(folder + "/phones.txt")) AdoptPhones(folder + "/phones.txt", parts);
  for (const char* name : {"/word_boundary.int", "/phones/word_boundary.int"}) {
    if (io::PathExists(folder + name)) parts.phone_places = ReadWordBoundaries(folder + name, parts.model.transitions);
  }
  CheckHasPhones(parts, with_words);
  parts.rough_times = parts.phone_places.empty() && !lang::HasWordPositions(parts.phones);
  if (parts.rough_times) Log("{} has no word_boundary.int, so the times of words are rough", folder);
  if (const std::string path = folder + "/phones/align_lexicon.int"; parts.rough_times && io::PathExists(path))
    parts.paths["graph/align_lexicon.int"] = path;
}

void WriteGraphFolder(io::FolderUpdate& folder, const WholeModel& model) {
  for (const char* name : {"graph/HCLG.fst", "graph/HCLr.fst", "graph/Gr.fst", "graph/disambig_tid.int"})
    folder.Remove(name);
  folder.WriteText("graph/words.txt", wfst::ToText(model.words));
  if (!model.graph.right) {
    return folder.WriteBinary("graph/HCLG.fst", [&](Writer& out) {
      lang::WriteDecodingGraph(out, ToFst(*model.graph.left), model.model.transitions, model.phones, model.words);
    });
  }
  for (const char* name : {"graph/HCLr.fst", "graph/Gr.fst"}) folder.WriteText(name, model.files.at(name));
  folder.WriteText("graph/disambig_tid.int", Join(model.graph.disambiguation, "\n") + "\n");
}

}  // namespace doppio::recognizer

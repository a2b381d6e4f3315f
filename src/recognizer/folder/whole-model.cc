#include "recognizer/folder/whole-model.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folders.h"
#include "lang/graph/recovered-lexicon.h"
#include "lang/phone-names.h"
#include "lang/word-positions.h"
#include "recognizer/folder/any-folder.h"
#include "recognizer/folder/model-folder.h"

namespace doppio::recognizer {
namespace {

bool NamesAllPhones(const ModelParts& model) {
  const std::vector<int32_t>& ids = model.model.transitions.topology().phones();
  return std::all_of(ids.begin(), ids.end(), [&](int32_t id) { return model.phones.symbols().contains(id); });
}

std::vector<char> PlacesOfPhones(const ModelParts& model) {
  if (!model.phone_places.empty() || !NamesAllPhones(model) || !lang::HasWordPositions(model.phones))
    return model.phone_places;
  const std::vector<int32_t>& ids = model.model.transitions.topology().phones();
  std::vector<char> places(ids.back() + 1);
  for (const int32_t id : ids) places[id] = lang::PositionInWord(model.phones.Symbol(id));
  return places;
}

wfst::SymbolTable TableOfPhones(std::span<const hmm::PhoneKind> kinds, std::span<const std::string> names) {
  wfst::SymbolTable table;
  table.Add("<eps>");
  for (int32_t id = 1; id < std::ssize(kinds); ++id) {
    const auto [base, place] = kinds[id];
    if (base != 0) table.Add(place == 0 ? names[base] : fmt::format("{}_{}", names[base], place), id);
  }
  return table;
}

// The left graph puts out the input labels of the right one, which in one of Vosk's forms are not the words' ids.
struct LabelsOfLeftGraph {
  explicit LabelsOfLeftGraph(const ModelParts& model) : back_off(model.words.Find("#0").value_or(kEpsilon)) {
    std::vector<Arc> arcs;
    int32_t own_back_off = kEpsilon;
    bool differ = false;
    for (int32_t state = 0; model.graph.right && state < model.graph.right->NumStates(); ++state) {
      if (model.graph.right->GetArcsWithoutTargets(state, arcs)) break;
      ReadState(*model.graph.right, state, arcs);
      for (const Arc& arc : arcs) {
        if (arc.olabel == kEpsilon) own_back_off = std::max(own_back_off, arc.ilabel);
        if (arc.olabel != kEpsilon) differ |= (words[arc.ilabel] = arc.olabel) != arc.ilabel;
      }
    }
    if (differ) back_off = own_back_off;
    if (!differ) words.clear();
  }

  // Epsilon if it is unknown.
  int32_t WordOf(int32_t label) const {
    const auto found = words.find(label);
    return words.empty() ? label : found == words.end() ? kEpsilon : found->second;
  }

  int32_t back_off;
  std::unordered_map<int32_t, int32_t> words;  // Empty if each label is its word's id.
};

lang::Lexicon RecoverLexicon(const ModelParts& model, std::span<const hmm::PhoneKind> kinds) {
  const LabelsOfLeftGraph labels(model);
  lang::Lexicon lexicon;
  for (const auto& [label, alternatives] :
       lang::RecoverPronunciations(*model.graph.left, model.model.transitions, kinds, labels.back_off)) {
    const auto word = model.words.symbols().find(labels.WordOf(label));
    if (word == model.words.symbols().end() || word->first == kEpsilon || lang::IsReservedWord(word->second)) continue;
    for (const std::vector<int32_t>& phones : alternatives) {
      lang::Pronunciation& entry = lexicon.emplace_back(lang::Pronunciation{word->second});
      for (const int32_t phone : phones) entry.phones.emplace_back(lang::WithoutPosition(model.phones.Symbol(phone)));
    }
  }
  std::stable_sort(lexicon.begin(), lexicon.end(), [](const auto& a, const auto& b) { return a.word < b.word; });
  return lexicon;
}

// Each line has a word's id twice, and then its phones' ids.
lang::Lexicon ReadAlignmentLexicon(const std::string& path, const ModelParts& model) {
  lang::Lexicon lexicon;
  ForEachLine(path, [&](std::string_view line) {
    const std::vector<std::string_view> fields = SplitWords(line);
    if (fields.size() < 3) Fail("it is to have a word's number twice, and then those of its phones");
    const auto name_in = [](const wfst::SymbolTable& table, std::string_view field) -> const std::string& {
      const auto found = table.symbols().find(ParseNumber<int32_t>(field).value_or(-1));
      if (found == table.symbols().end()) Fail("the model has no word or phone numbered '{}'", Printable(field));
      return found->second;
    };
    lang::Pronunciation entry{name_in(model.words, fields[0])};
    for (size_t i = 2; i < fields.size(); ++i) entry.phones.push_back(name_in(model.phones, fields[i]));
    if (!lang::IsReservedWord(entry.word)) lexicon.push_back(std::move(entry));
  });
  return lexicon;
}

void RecoverPhonesAndLexicon(std::span<const hmm::PhoneKind> kinds, WholeModel& model) {
  const bool named = NamesAllPhones(model);
  std::vector<std::string> names = lang::MakeUpPhoneNames(kinds);
  if (!named) model.phones = TableOfPhones(kinds, names);
  const auto listed = model.paths.find("graph/align_lexicon.int");
  if (lang::HasWordPositions(model.phones)) {
    model.lexicon = RecoverLexicon(model, kinds);
  } else if (listed != model.paths.end()) {
    model.lexicon = ReadAlignmentLexicon(listed->second, model);
  }
  if (named) return;
  const std::map<std::string, std::string> english = lang::EnglishNamesOfPhones(model.lexicon);
  const auto rename = [&](std::string& name) {
    if (const auto found = english.find(name); found != english.end()) name = found->second;
  };
  std::for_each(names.begin(), names.end(), rename);
  for (lang::Pronunciation& entry : model.lexicon) std::for_each(entry.phones.begin(), entry.phones.end(), rename);
  model.phones = TableOfPhones(kinds, names);
}

void CompletePublished(const std::string& folder, WholeModel& model) {
  model.published = true;
  CheckIsChainModel(model.model, folder);
  const hmm::TransitionModel& transitions = model.model.transitions;
  const std::vector<hmm::PhoneKind> kinds = lang::KindsOfPhones(transitions.topology(), PlacesOfPhones(model));
  RecoverPhonesAndLexicon(kinds, model);
  const std::string tree = io::PathExists(folder + "/am/tree") ? folder + "/am/tree" : folder + "/tree";
  model.tree = io::PathExists(tree)
                   ? ReadTreeOfModel(tree, model.model)
                   : WithContext(folder, [&] { return hmm::RecoverTree(*model.graph.left, transitions, kinds); });
}

}  // namespace

void WholeModel::DropGraph() {
  graph = {};
  grammar.reset();
  rescorer.reset();
  std::erase_if(files, [](const auto& entry) { return entry.first.starts_with("graph/"); });
}

WholeModel ReadWholeModel(const std::string& folder) {
  WholeModel model;
  io::ReadOneVersion(folder, {"final.mdl", "am/final.mdl"}, [&] {
    model = {ReadAnyFolder(folder)};
    for (const auto& [name, path] : model.paths) model.files[name] = io::ReadWholeFile(path);
    IsModelFolder(folder) ? ReadRestOfModelFolder(folder, model) : CompletePublished(folder, model);
  });
  return model;
}

}  // namespace doppio::recognizer

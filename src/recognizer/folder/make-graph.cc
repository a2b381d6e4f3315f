#include "recognizer/folder/make-graph.h"

#include <set>
#include <unordered_map>

#include "decoder/graph/sources.h"
#include "lang/graph/compile.h"
#include "lang/graph/grammar.h"
#include "lang/graph/recovered-ngrams.h"
#include "lang/ngram-mixing.h"
#include "lang/ngram-pruning.h"
#include "recognizer/folder/rescorer-files.h"
#include "wfst/converted-graph.h"
#include "wfst/structure.h"

namespace doppio::recognizer {
namespace {

// A homophone of an earlier word costs a little more than the penalty, so that where the language model ties, every
// decoder chooses the same one.
void AddWordCosts(const lang::Lang& lang, float penalty, Fst& graph) {
  constexpr float kTieBreak = 0.02F;
  Vector costs(lang.words.NextId());
  std::set<std::vector<int32_t>> taken;
  for (const auto& [word, alternatives] : lang.pronunciations) {
    costs[word] = penalty;
    for (const std::vector<int32_t>& phones : alternatives) {
      if (!taken.insert(phones).second) costs[word] = penalty + kTieBreak;
    }
  }
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) arc.weight += costs[arc.olabel];
  }
}

// Vosk looks the words of a runtime grammar up in the table, so that has the new numbers.
void MakeLeftGraph(const lang::Lang& lang, WholeModel& model) {
  const hmm::TransitionModel& transitions = model.model.transitions;
  Fst graph = lang::MakeLexiconGraph(lang.disambiguated_lexicon, model.tree, transitions,
                                     {.disambiguation = lang.disambiguation});
  AddWordCosts(lang, model.word_penalty, graph);
  wfst::ConvertedGraph left = wfst::ToLookAhead(graph);
  model.words = {};
  model.words.Add("<eps>");
  for (const auto& [before, now] : left.labels) model.words.Add(lang.words.Symbol(before), now);
  for (const char* symbol : {"#0", "<s>", "</s>"}) model.words.Add(symbol);
  model.graph = {
      left.source, nullptr, {transitions.NumTransitionIds() + 1}};  // No arc has it, but the list is not empty.
  model.files["graph/HCLr.fst"] = std::move(left.bytes);
}

Fst GrammarOf(const lang::NgramModel& ngrams, const wfst::SymbolTable& words, bool look_ahead) {
  Fst grammar = lang::MakeGrammar(ngrams, words);
  if (look_ahead) wfst::Project(grammar, Side::kOutput);
  wfst::SortArcs(grammar, Side::kInput);
  return grammar;
}

}  // namespace

void LanguageModel::Change(FunctionRef<lang::NgramModel(lang::NgramModel)> change) {
  in_graph = change(std::move(in_graph));
  if (whole) whole = change(std::move(*whole));
}

std::optional<LanguageModel> LanguageModelOf(const WholeModel& model) {
  wfst::SharedSource grammar = model.graph.right ? model.graph.right : model.grammar;
  if (!grammar && model.published && model.rescorer) grammar = wfst::SourceOf(model.rescorer->before.graph());
  std::optional<lang::NgramModel> in_graph = grammar ? lang::RecoverNgrams(*grammar, model.words) : std::nullopt;
  if (!in_graph) return std::nullopt;
  LanguageModel result{std::move(*in_graph)};
  if (model.rescorer) result.whole = model.rescorer->after.ToNgrams(model.words);
  return result;
}

void MakeStaticGraph(const lang::Lang& lang, Fst grammar, WholeModel& model) {
  model.DropGraph();
  Fst graph = lang::MakeDecodingGraph(lang.disambiguated_lexicon, grammar, model.tree, model.model.transitions,
                                      {.disambiguation = lang.disambiguation});
  AddWordCosts(lang, model.word_penalty, graph);
  model.words = lang.words;
  model.graph.left = wfst::SourceOf(std::move(graph));
  model.grammar = wfst::SourceOf(std::move(grammar));
}

void MakeGraph(const lang::Lang& lang, LanguageModel language_model, bool look_ahead, WholeModel& model) {
  lang::NgramModel& in_graph = language_model.in_graph;
  std::optional<lang::NgramModel>& whole = language_model.whole;
  Fst grammar;
  if (look_ahead) {
    model.DropGraph();
    MakeLeftGraph(lang, model);
    grammar = GrammarOf(lang::WithSuffixes(std::move(in_graph)), model.words, true);
    wfst::ConvertedGraph right = wfst::ToCompactGrammar(whole ? grammar : std::exchange(grammar, {}));
    model.graph.right = right.source;
    model.files["graph/Gr.fst"] = std::move(right.bytes);
  } else {
    if (!whole && lang::CountLongNgrams(in_graph) > kMostNgramsInStaticGraph) whole = in_graph;
    grammar = GrammarOf(lang::Pruned(in_graph, kMostNgramsInStaticGraph), lang.words, false);
    MakeStaticGraph(lang, grammar, model);
  }
  if (whole) AdoptRescorer(MakeRescorer(std::move(grammar), *whole, model.words), model);
}

bool NeedsLookAhead(const WholeModel& model) { return model.graph.right || !model.grammar; }

void AddWordPenalty(float penalty, WholeModel& model) {
  Fst graph = wfst::ToFst(*model.graph.left);
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) arc.weight += arc.olabel == kEpsilon ? 0 : penalty;
  }
  model.graph.left = wfst::SourceOf(std::move(graph));
  model.word_penalty += penalty;
}

Fst StaticGraphOf(const ModelParts& model) {
  using Key = decoder::StateSource::Key;
  if (!model.graph.right) return wfst::ToFst(*model.graph.left);
  const auto source = decoder::ComposedStates(model.graph.left, model.graph.right, model.graph.disambiguation);
  std::vector<Key> keys{source->Start()};
  std::unordered_map<Key, int32_t> numbers{{keys[0], 0}};
  Fst graph{0};
  std::vector<decoder::StateSource::Arc> arcs;
  while (graph.states.size() < keys.size()) {
    arcs.clear();
    const float final = source->Expand(keys[graph.states.size()], arcs);
    Fst::State& state = graph.states.emplace_back();
    state.final = final;
    state.arcs.reserve(arcs.size());
    for (const auto& [input, output, cost, next] : arcs) {
      const auto [place, added] = numbers.try_emplace(next, static_cast<int32_t>(keys.size()));
      if (added) keys.push_back(next);
      state.arcs.push_back({input, output, cost, place->second});
    }
  }
  return graph;
}

}  // namespace doppio::recognizer

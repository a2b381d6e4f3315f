#include "lang/graph/compile.h"

#include <algorithm>
#include <limits>

#include "base/log.h"
#include "hmm/hmm-graph.h"
#include "wfst/determinize.h"
#include "wfst/reweight.h"
#include "wfst/structure.h"

namespace doppio::lang {
namespace {

// A graph that can be determinized at all stays far below this limit.
Fst Determinized(Fst fst, Semiring semiring = Semiring::kLog) {
  const int64_t limit = std::min<int64_t>(10 * fst.NumArcs() + 500'000, std::numeric_limits<int32_t>::max() / 2);
  std::optional<Fst> result = wfst::Determinize(std::move(fst), {semiring, static_cast<int32_t>(limit)});
  if (!result) {
    Fail("determinization passed {} states; the lexicon or the grammar probably lacks disambiguation symbols", limit);
  }
  return std::move(*result);
}

Fst ToTransitionIds(const Fst& phones, const hmm::Tree& tree, const hmm::TransitionModel& model,
                    const GraphOptions& options, Semiring semiring = Semiring::kLog) {
  Fst graph =
      Determinized(hmm::ExpandPhones(phones, tree, model, options.scales.transition, options.disambiguation), semiring);
  hmm::RemoveDisambiguationSymbols(graph, model);
  wfst::RemoveEasyEpsilons(graph);
  wfst::Minimize(graph);
  hmm::AddSelfLoops(graph, model, options.scales.self_loop, options.reorder);
  return graph;
}

void CheckTreeMatchesModel(const hmm::Tree& tree, const hmm::TransitionModel& model) {
  if (tree.NumPdfs() == model.NumPdfs()) return;
  Fail("the tree has {} pdfs and the model has {}: they do not belong together", tree.NumPdfs(), model.NumPdfs());
}

std::vector<int32_t> SortedLabels(const Fst& fst, Side side) {
  std::vector<int32_t> labels;
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) {
      const int32_t label = side == Side::kInput ? arc.ilabel : arc.olabel;
      if (label != kEpsilon) labels.push_back(label);
    }
  }
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

void WarnOfUnpronouncedWords(const Fst& lexicon, const Fst& grammar) {
  const std::vector<int32_t> known = SortedLabels(lexicon, Side::kOutput);
  std::vector<int32_t> unknown = SortedLabels(grammar, Side::kInput);
  std::erase_if(unknown, [&](int32_t label) { return std::binary_search(known.begin(), known.end(), label); });
  if (unknown.empty()) return;
  Warn("{} labels of the grammar, such as {}, are not outputs of the lexicon, so no path can use them", unknown.size(),
       unknown.front());
}

}  // namespace

hmm::TransitionScales DecodingScales(const hmm::TransitionModel& model) {
  return {1, model.topology().IsPlain() ? 0.1F : 1};
}

Fst MakeDecodingGraph(const Fst& lexicon, const Fst& grammar, const hmm::Tree& tree, const hmm::TransitionModel& model,
                      const GraphOptions& options) {
  CheckTreeMatchesModel(tree, model);
  WarnOfUnpronouncedWords(lexicon, grammar);
  Fst phones = wfst::Compose(lexicon, grammar);
  if (phones.empty()) {
    Fail("the lexicon can say no sentence of the grammar; they need one words.txt, and arpa2fst --disambig-symbol=#0");
  }
  phones = Determinized(std::move(phones));
  wfst::Minimize(phones);
  wfst::EqualizeStateTotals(phones);
  return ToTransitionIds(phones, tree, model, options);
}

// The grammar has all the probabilities. In the log semiring, a prefix would get a bonus for its number of words.
Fst MakeLexiconGraph(Fst lexicon, const hmm::Tree& tree, const hmm::TransitionModel& model,
                     const GraphOptions& options) {
  CheckTreeMatchesModel(tree, model);
  for (Fst::State& state : lexicon.states)
    std::erase_if(state.arcs, [&](const Arc& arc) { return arc.ilabel == options.disambiguation.at(0); });
  lexicon = Determinized(std::move(lexicon), Semiring::kTropical);
  wfst::Minimize(lexicon);
  return ToTransitionIds(lexicon, tree, model, options, Semiring::kTropical);
}

TrainingGraphCompiler::TrainingGraphCompiler(const Fst& lexicon, const hmm::Tree& tree,
                                             const hmm::TransitionModel& model, GraphOptions options)
    : lexicon_(lexicon, Side::kOutput),
      known_words_(SortedLabels(lexicon, Side::kOutput)),
      tree_(tree),
      model_(model),
      options_(std::move(options)) {
  CheckTreeMatchesModel(tree, model);
}

std::string TrainingGraphCompiler::ExplainEmptyGraph(std::span<const int32_t> words,
                                                     const wfst::SymbolTable& symbols) const {
  for (const int32_t word : words) {
    if (word == kEpsilon || std::binary_search(known_words_.begin(), known_words_.end(), word)) continue;
    if (!symbols.symbols().contains(word)) return fmt::format("the word with id {} is not in the lexicon", word);
    return fmt::format("the word '{}' is not in the lexicon", symbols.Symbol(word));
  }
  return "the lexicon has its words, but does not allow them in this order";
}

Fst TrainingGraphCompiler::Compile(std::span<const int32_t> words) const {
  return ToTransitionIds(lexicon_.Compose(wfst::LinearAcceptor(words)), tree_, model_, options_);
}

}  // namespace doppio::lang

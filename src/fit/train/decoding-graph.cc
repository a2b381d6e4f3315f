#include "fit/train/decoding-graph.h"

#include <set>

namespace doppio::fit {
namespace {

// What each word adds to a path. A homophone of an earlier word costs a little more, so that where the language model
// ties, every decoder chooses the same one.
Vector WordCosts(const lang::Lang& lang, float penalty) {
  constexpr float kTieBreak = 0.02F;
  Vector costs(lang.words.NextId());
  std::set<std::vector<int32_t>> taken;
  for (const auto& [word, alternatives] : lang.pronunciations) {
    costs[word] = penalty;
    for (const std::vector<int32_t>& phones : alternatives) {
      if (!taken.insert(phones).second) costs[word] = penalty + kTieBreak;
    }
  }
  return costs;
}

}  // namespace

wfst::SharedSource MakeGraph(const lang::Lang& lang, const Fst& grammar, const Targets& targets, float word_penalty) {
  Fst graph = lang::MakeDecodingGraph(lang.disambiguated_lexicon, grammar, targets.tree, targets.transitions,
                                      {.disambiguation = lang.disambiguation});
  const Vector costs = WordCosts(lang, word_penalty);
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) arc.weight += costs[arc.olabel];
  }
  return wfst::SourceOf(std::move(graph));
}

wfst::SharedSource WithWordPenalty(const wfst::ArcSource& graph, float penalty) {
  Fst result = wfst::ToFst(graph);
  for (Fst::State& state : result.states) {
    for (Arc& arc : state.arcs) arc.weight += arc.olabel == kEpsilon ? 0 : penalty;
  }
  return wfst::SourceOf(std::move(result));
}

}  // namespace doppio::fit

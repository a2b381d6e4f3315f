// The history of a state is the shortest way to it by words: from the state of the unigrams, or from the start, which
// stands for <s>. A search by breadth finds those, and the shorter n-grams first.

#include "lang/graph/recovered-ngrams.h"

#include <algorithm>
#include <numbers>

#include "wfst/graph-source.h"

namespace doppio::lang {
namespace {

float Log10OfCost(float cost) { return 0.0F - cost / std::numbers::ln10_v<float>; }

// Where backing off from the start ends, or kNoState.
int32_t UnigramState(const wfst::ArcSource& grammar) {
  constexpr int32_t kHighestOrder = 20;
  std::vector<Arc> arcs;
  for (int32_t state = grammar.Start(), steps = 0; steps < kHighestOrder; ++steps) {
    ReadState(grammar, state, arcs);
    const auto back = std::find_if(arcs.begin(), arcs.end(), [](const Arc& arc) { return arc.olabel == kEpsilon; });
    if (back == arcs.end()) return state;
    state = back->next;
  }
  return kNoState;
}

}  // namespace

std::optional<NgramModel> RecoverNgrams(const wfst::ArcSource& grammar, const wfst::SymbolTable& words) {
  constexpr int32_t kUnreached = -2;
  constexpr int32_t kNoHistory = -1;
  constexpr float kNever = -99;
  const int32_t root = UnigramState(grammar);
  if (root == kNoState) return std::nullopt;
  NgramModel model{1};
  const int32_t begin = model.words.Add("<s>");
  const int32_t end = model.words.Add("</s>");
  std::vector<int32_t> ids(words.NextId(), -1);
  for (const auto& [id, word] : words.symbols()) {
    if (id != kEpsilon && word != "#0") ids[id] = model.words.Add(word);
  }
  model.Add({&begin, 1}, {kNever});

  std::vector<int32_t> history_of(grammar.NumStates(), kUnreached);
  history_of[grammar.Start()] = 0;
  history_of[root] = kNoHistory;
  std::vector<int32_t> queue{root};
  if (grammar.Start() != root) queue.push_back(grammar.Start());
  std::vector<int32_t> ngram;
  const auto ends_in_history_of = [&](int32_t state, size_t longest) {
    if (history_of[state] < 0) return history_of[state] == kNoHistory;
    const std::span<const int32_t> history = model.ngrams[history_of[state]];
    return history.size() <= longest && std::equal(history.rbegin(), history.rend(), ngram.rbegin());
  };
  const auto add = [&](float cost) {
    if (model.ngrams.Find(ngram) != wfst::SequenceNumbering::kAbsent) return false;
    model.Add(ngram, {Log10OfCost(cost)});
    model.order = std::max(model.order, static_cast<int32_t>(ngram.size()));
    return true;
  };
  std::vector<Arc> arcs;
  for (size_t i = 0; i < queue.size(); ++i) {
    const float final = ReadState(grammar, queue[i], arcs);
    const int32_t history = history_of[queue[i]];
    ngram.clear();
    if (history != kNoHistory) ngram.assign(model.ngrams[history].begin(), model.ngrams[history].end());
    int32_t back_offs = 0;
    for (const Arc& arc : arcs) {
      if (arc.olabel == kEpsilon) {
        if (!ends_in_history_of(arc.next, ngram.size() - 1)) return std::nullopt;
        model.weights[history].back_off = Log10OfCost(arc.weight);
        ++back_offs;
        continue;
      }
      if (arc.olabel >= std::ssize(ids) || ids[arc.olabel] <= end) continue;
      ngram.push_back(ids[arc.olabel]);
      if (!add(arc.weight)) return std::nullopt;
      if (history_of[arc.next] == kUnreached) {
        history_of[arc.next] = model.ngrams.size() - 1;
        queue.push_back(arc.next);
      }
      if (!ends_in_history_of(arc.next, ngram.size())) return std::nullopt;
      ngram.pop_back();
    }
    if (back_offs != (history == kNoHistory ? 0 : 1)) return std::nullopt;
    ngram.push_back(end);
    if (final != kInfiniteCost) add(final);
  }
  return model;
}

}  // namespace doppio::lang

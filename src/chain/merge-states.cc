#include "chain/merge-states.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "wfst/reweight.h"

namespace doppio::chain {
namespace {

// An acceptor with a start cost for every state, so that it has the same form when reversed.
struct TwoWayAcceptor {
  std::vector<float> initial;
  std::vector<Fst::State> states;
};

float AddProbabilities(float a, float b) {
  if (a > b) std::swap(a, b);
  return b == kInfiniteCost ? a : a - std::log1p(std::exp(a - b));
}

TwoWayAcceptor Reversed(const TwoWayAcceptor& graph) {
  TwoWayAcceptor reversed{{}, std::vector<Fst::State>(graph.states.size())};
  for (int32_t s = 0; s < std::ssize(graph.states); ++s) {
    reversed.initial.push_back(graph.states[s].final);
    reversed.states[s].final = graph.initial[s];
    for (const Arc& arc : graph.states[s].arcs) {
      reversed.states[arc.next].arcs.push_back({arc.ilabel, arc.olabel, arc.weight, s});
    }
  }
  return reversed;
}

// Gives all states the same total, so that states whose futures differ only by a factor come to look alike.
void Equalize(TwoWayAcceptor& graph) {
  Fst fst{.states = std::move(graph.states)};
  fst.start = fst.AddState();
  for (int32_t s = 0; s < std::ssize(graph.initial); ++s) {
    if (graph.initial[s] != kInfiniteCost) fst.AddArc(fst.start, {kEpsilon, kEpsilon, graph.initial[s], s});
  }
  wfst::EqualizeStateTotals(fst);
  for (const Arc& arc : fst.states.back().arcs) graph.initial[arc.next] = arc.weight;
  fst.states.pop_back();
  graph.states = std::move(fst.states);
}

// The coarsest partition in which the states of a class have the same final cost and the same arcs into each class.
// Classes are numbered in the order of their first states.
std::vector<int32_t> ClassesByFuture(const std::vector<Fst::State>& states, float delta) {
  const auto rounded = [&](float cost) { return cost == kInfiniteCost ? INT32_MAX : std::lround(cost / delta); };
  using Signature = std::vector<std::array<int64_t, 3>>;
  std::vector<int32_t> class_of(states.size());
  for (size_t num_classes = 1;;) {
    std::map<Signature, int32_t> classes;
    std::vector<int32_t> refined;
    for (size_t s = 0; s < states.size(); ++s) {
      Signature signature{{-1, rounded(states[s].final), class_of[s]}};
      for (const Arc& arc : states[s].arcs) signature.push_back({arc.ilabel, rounded(arc.weight), class_of[arc.next]});
      std::sort(signature.begin(), signature.end());
      refined.push_back(classes.try_emplace(std::move(signature), classes.size()).first->second);
    }
    class_of = std::move(refined);
    if (std::exchange(num_classes, classes.size()) == classes.size()) return class_of;
  }
}

TwoWayAcceptor MergeByFuture(TwoWayAcceptor graph, float delta) {
  Equalize(graph);
  const std::vector<int32_t> class_of = ClassesByFuture(graph.states, delta);
  TwoWayAcceptor merged;
  for (size_t s = 0; s < graph.states.size(); ++s) {
    if (class_of[s] < std::ssize(merged.states)) {
      merged.initial[class_of[s]] = AddProbabilities(merged.initial[class_of[s]], graph.initial[s]);
      continue;
    }
    std::map<std::pair<int32_t, int32_t>, float> costs;  // By label and destination.
    for (const Arc& arc : graph.states[s].arcs) {
      float& cost = costs.try_emplace({arc.ilabel, class_of[arc.next]}, kInfiniteCost).first->second;
      cost = AddProbabilities(cost, arc.weight);
    }
    merged.initial.push_back(graph.initial[s]);
    merged.states.push_back({.final = graph.states[s].final});
    for (const auto& [key, cost] : costs) merged.states.back().arcs.push_back({key.first, key.first, cost, key.second});
  }
  return merged;
}

// Merging never makes a second start state. The cost of starting moves onto the final costs.
Fst WithPlainStart(TwoWayAcceptor graph) {
  const auto start = std::min_element(graph.initial.begin(), graph.initial.end());
  for (Fst::State& state : graph.states) state.final += *start;
  return {static_cast<int32_t>(start - graph.initial.begin()), std::move(graph.states)};
}

}  // namespace

void MergeEquivalentStates(Fst& acceptor, float delta) {
  TwoWayAcceptor graph{std::vector<float>(acceptor.states.size(), kInfiniteCost), std::move(acceptor.states)};
  graph.initial[acceptor.start] = 0;
  constexpr int kMaxRounds = 3;
  size_t size_before = 0;
  for (int round = 0; round < kMaxRounds && graph.states.size() != size_before; ++round) {
    size_before = graph.states.size();
    graph = MergeByFuture(Reversed(MergeByFuture(Reversed(graph), delta)), delta);
  }
  acceptor = WithPlainStart(std::move(graph));
  wfst::EqualizeStateTotals(acceptor);
}

}  // namespace doppio::chain

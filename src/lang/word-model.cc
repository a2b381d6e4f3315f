#include "lang/word-model.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/error.h"
#include "wfst/numbering.h"
#include "wfst/structure.h"

namespace doppio::lang {
namespace {

// A history of a graph is the states that the words so far can lead to, each with its cost above the best.
using Frontier = std::map<int32_t, float>;

Frontier FrontierOf(const Fst& graph, const WordModel::History& history) {
  Frontier frontier;
  std::vector<int32_t> pending;
  for (size_t i = 0; i < history.size(); i += 2) {
    frontier[history[i]] = std::bit_cast<float>(history[i + 1]);
    pending.push_back(history[i]);
  }
  while (!pending.empty()) {
    const int32_t state = pending.back();
    pending.pop_back();
    for (const Arc& arc : graph.states[state].arcs) {
      if (arc.ilabel != kEpsilon) break;
      const float cost = frontier[state] + arc.weight;
      const auto [place, added] = frontier.emplace(arc.next, cost);
      if (!added && cost >= place->second) continue;
      place->second = cost;
      pending.push_back(arc.next);
    }
  }
  return frontier;
}

}  // namespace

GraphWordModel::GraphWordModel(Fst graph) : graph_(std::move(graph)) {
  if (graph_.empty()) Fail("the graph is empty");
  wfst::Project(graph_, Side::kOutput);
  wfst::SortArcs(graph_, Side::kInput);
  if (wfst::HasInputEpsilonCycle(graph_)) Fail("the graph has a cycle of arcs without words");
}

WordModel::History GraphWordModel::Start() const { return {graph_.start, std::bit_cast<int32_t>(0.0F)}; }

float GraphWordModel::Advance(History& history, int32_t word) const {
  Frontier reached;
  float best = kInfiniteCost;
  for (const auto& [state, cost] : FrontierOf(graph_, history)) {
    const std::vector<Arc>& arcs = graph_.states[state].arcs;
    auto arc = std::partition_point(arcs.begin(), arcs.end(), [&](const Arc& each) { return each.ilabel < word; });
    for (; arc != arcs.end() && arc->ilabel == word; ++arc) {
      float& known = reached.emplace(arc->next, kInfiniteCost).first->second;
      known = std::min(known, cost + arc->weight);
      best = std::min(best, known);
    }
  }
  history.clear();
  for (const auto& [state, cost] : reached) {
    const float rounded =
        std::round(4096 * (cost - best)) / 4096;  // So that histories which differ by rounding are one.
    history.insert(history.end(), {state, std::bit_cast<int32_t>(rounded)});
  }
  return best;
}

float GraphWordModel::FinalCost(const History& history) const {
  float best = kInfiniteCost;
  for (const auto& [state, cost] : FrontierOf(graph_, history))
    best = std::min(best, cost + graph_.states[state].final);
  return best;
}

wfst::CompactLattice Rescore(wfst::CompactLattice lattice, const WordModel& model, float scale) {
  wfst::Connect(lattice);
  if (lattice.empty()) return {};
  if (!wfst::TopSort(lattice)) Fail("the lattice has a cycle");
  wfst::CompactLattice result;
  wfst::SequenceNumbering states;  // Each is a history, and then a state of the lattice.
  const auto state_of = [&](WordModel::History history, int32_t old_state) {
    history.push_back(old_state);
    const int32_t state = states.Add(history);
    return state < result.NumStates() ? state : result.AddState();
  };
  result.start = state_of(model.Start(), lattice.start);
  for (int32_t s = 0; s < result.NumStates(); ++s) {
    const WordModel::History history(states[s].begin(), states[s].end() - 1);
    const wfst::CompactLattice::State& old = lattice.states[states[s].back()];
    if (const float cost = old.is_final() ? model.FinalCost(history) : kInfiniteCost; cost != kInfiniteCost) {
      result.states[s].final = old.final;
      result.states[s].final.cost.graph += scale * cost;
    }
    for (wfst::CompactLattice::Arc arc : old.arcs) {
      WordModel::History next = history;
      const float cost = arc.olabel != kEpsilon ? model.Advance(next, arc.olabel) : 0;
      if (cost == kInfiniteCost) continue;
      arc.weight.cost.graph += scale * cost;
      arc.next = state_of(std::move(next), arc.next);
      result.AddArc(s, std::move(arc));
    }
  }
  wfst::Connect(result);
  wfst::TopSort(result);
  return result;
}

}  // namespace doppio::lang

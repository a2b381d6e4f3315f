#include "decoder/graph/word-state.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace doppio::decoder {

double WordState::Probability(float cost) { return std::exp(-std::max(cost, -50.0F)); }

WordState::WordState(const wfst::ArcSource& graph, int32_t state)
    : graph_(graph), state_(state), final_cost_(graph.Final(state)) {
  constexpr size_t kFewestForPlaces = 1024;
  constexpr size_t kLabelsPerArc = 16;
  std::vector<Arc> arcs;
  const bool on_demand = graph.GetArcsWithoutTargets(state, arcs);
  if (!on_demand) ReadState(graph, state, arcs);
  const auto by_label = [](const Arc& a, const Arc& b) { return a.ilabel < b.ilabel; };
  const bool sorted = std::is_sorted(arcs.begin(), arcs.end(), by_label);
  if (!sorted) std::stable_sort(arcs.begin(), arcs.end(), by_label);
  labels_.reserve(arcs.size());
  sums_.reserve(arcs.size() + 1);
  double sum = 0;
  for (const Arc& arc : arcs) {
    if (arc.ilabel < 0 || arc.ilabel == INT32_MAX || (on_demand && !sorted) || !(arc.weight > -kInfiniteCost))
      Fail("{} is damaged at state {}", graph.name, state);
    if (arc.ilabel == kEpsilon) {
      back_offs_.push_back(on_demand ? Fetch(back_offs_.size()) : arc);
      continue;
    }
    labels_.push_back(arc.ilabel);
    sums_.push_back(sum);
    if (!on_demand) arcs_.push_back(arc);
    sum += Probability(arc.weight);
  }
  sums_.push_back(sum);
  if (labels_.size() < kFewestForPlaces || static_cast<size_t>(labels_.back()) > kLabelsPerArc * labels_.size()) return;
  places_.reserve(labels_.back() + 1);
  for (int32_t i = 0; i < std::ssize(labels_); ++i) places_.resize(labels_[i] + 1, i);
}

Arc WordState::Fetch(size_t arc) const {
  const Arc found = graph_.ArcAt(state_, arc);
  if (found.next < 0 || found.next >= graph_.NumStates()) Fail("{} is damaged at state {}", graph_.name, state_);
  return found;
}

size_t WordState::Bytes() const {
  constexpr size_t kOverhead = 100;  // Of the allocations.
  return sizeof(*this) + kOverhead + sums_.size() * sizeof(double) + arcs_.size() * sizeof(Arc) +
         (labels_.size() + places_.size()) * sizeof(int32_t);
}

}  // namespace doppio::decoder

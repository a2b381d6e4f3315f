#include "wfst/structure.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "wfst/lattice.h"

namespace doppio::wfst {
namespace {

int32_t Label(const Arc& arc, Side side) { return side == Side::kInput ? arc.ilabel : arc.olabel; }

// Which states are reachable from the start and reach a final state.
template <typename Weight>
std::vector<char> UsefulStates(const BasicFst<Weight>& fst) {
  std::vector<char> reached(fst.states.size());
  std::vector<int32_t> order{fst.start};
  std::vector<size_t> first_source(fst.states.size() + 1);
  reached[fst.start] = 1;
  for (size_t i = 0; i < order.size(); ++i) {
    for (const auto& arc : fst.states[order[i]].arcs) {
      ++first_source[arc.next];
      if (!std::exchange(reached[arc.next], 1)) order.push_back(arc.next);
    }
  }
  std::partial_sum(first_source.begin(), first_source.end(), first_source.begin());
  std::vector<int32_t> sources(first_source.back());
  std::vector<char> useful(fst.states.size());
  std::vector<int32_t> pending;
  for (const int32_t s : order) {
    for (const auto& arc : fst.states[s].arcs) sources[--first_source[arc.next]] = s;
    useful[s] = fst.states[s].is_final();
    if (useful[s]) pending.push_back(s);
  }
  for (size_t i = 0; i < pending.size(); ++i) {
    for (size_t k = first_source[pending[i]]; k < first_source[pending[i] + 1]; ++k) {
      if (!std::exchange(useful[sources[k]], 1)) pending.push_back(sources[k]);
    }
  }
  return useful;
}

// Moves state s to new_id[s]. A state whose new id is kNoState is dropped, with the arcs into it.
template <typename Weight>
void RenumberStates(BasicFst<Weight>& fst, std::span<const int32_t> new_id) {
  BasicFst<Weight> result;
  if (!fst.empty() && new_id[fst.start] != kNoState) {
    result.start = new_id[fst.start];
    result.states.resize(*std::max_element(new_id.begin(), new_id.end()) + 1);
    for (int32_t s = 0; s < fst.NumStates(); ++s) {
      if (new_id[s] == kNoState) continue;
      auto& arcs = fst.states[s].arcs;
      for (auto& arc : arcs) arc.next = new_id[arc.next];
      std::erase_if(arcs, [](const auto& arc) { return arc.next == kNoState; });
      result.states[new_id[s]] = std::move(fst.states[s]);
    }
  }
  fst = std::move(result);
}

// An order of the states in which every arc that counts leads forward. It lacks some if those arcs form a cycle.
template <typename Weight, typename Counts>
std::vector<int32_t> TopologicalOrder(const BasicFst<Weight>& fst, Counts counts) {
  std::vector<int32_t> waiting(fst.states.size());
  for (const auto& state : fst.states) {
    for (const auto& arc : state.arcs) waiting[arc.next] += counts(arc) ? 1 : 0;
  }
  std::vector<int32_t> order;
  for (int32_t s = 0; s < fst.NumStates(); ++s) {
    if (waiting[s] == 0) order.push_back(s);
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (const auto& arc : fst.states[order[i]].arcs) {
      if (counts(arc) && --waiting[arc.next] == 0) order.push_back(arc.next);
    }
  }
  return order;
}

}  // namespace

template <typename Weight>
void Connect(BasicFst<Weight>& fst) {
  if (fst.empty()) return fst.states.clear();
  const std::vector<char> useful = UsefulStates(fst);
  std::vector<int32_t> new_id(fst.states.size());
  int32_t count = 0;
  for (int32_t s = 0; s < fst.NumStates(); ++s) new_id[s] = useful[s] ? count++ : kNoState;
  if (count < fst.NumStates()) RenumberStates<Weight>(fst, new_id);
}

template <typename Weight>
bool TopSort(BasicFst<Weight>& fst) {
  const std::vector<int32_t> order = TopologicalOrder(fst, [](const auto& /*arc*/) { return true; });
  if (order.size() < fst.states.size()) return false;
  std::vector<int32_t> new_id(order.size());
  for (int32_t i = 0; i < fst.NumStates(); ++i) new_id[order[i]] = i;
  RenumberStates<Weight>(fst, new_id);
  return true;
}

template void Connect(Fst&);
template void Connect(Lattice&);
template void Connect(CompactLattice&);
template bool TopSort(Fst&);
template bool TopSort(Lattice&);
template bool TopSort(CompactLattice&);

void SortArcs(Fst& fst, Side side) {
  const auto before = [side](const Arc& a, const Arc& b) { return Label(a, side) < Label(b, side); };
  for (auto& [final, arcs] : fst.states) {
    if (!std::is_sorted(arcs.begin(), arcs.end(), before)) std::stable_sort(arcs.begin(), arcs.end(), before);
  }
}

void Project(Fst& fst, Side side) {
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) arc.ilabel = arc.olabel = Label(arc, side);
  }
}

Fst LinearAcceptor(std::span<const int32_t> labels) {
  Fst fst{0, std::vector<Fst::State>(labels.size() + 1)};
  for (int32_t s = 0; s < std::ssize(labels); ++s) fst.AddArc(s, {labels[s], labels[s], 0, s + 1});
  fst.states.back().final = 0;
  return fst;
}

bool IsAcceptor(const Fst& fst) {
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) {
      if (arc.ilabel != arc.olabel) return false;
    }
  }
  return true;
}

bool HasInputEpsilons(const Fst& fst) {
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) {
      if (arc.ilabel == kEpsilon) return true;
    }
  }
  return false;
}

bool HasInputEpsilonCycle(const Fst& fst) {
  return TopologicalOrder(fst, [](const Arc& arc) { return arc.ilabel == kEpsilon; }).size() < fst.states.size();
}

int32_t MaxLabel(const Fst& fst, Side side) {
  int32_t largest = 0;
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) largest = std::max(largest, Label(arc, side));
  }
  return largest;
}

int32_t MinInputLength(const Fst& fst) {
  if (fst.empty()) return -1;
  std::vector<char> done(fst.states.size());
  std::deque<std::pair<int32_t, int32_t>> queue{{fst.start, 0}};  // Sorted by length, the second member.
  while (!queue.empty()) {
    const auto [s, length] = queue.front();
    queue.pop_front();
    if (std::exchange(done[s], 1)) continue;
    if (fst.states[s].is_final()) return length;
    for (const Arc& arc : fst.states[s].arcs) {
      arc.ilabel == kEpsilon ? queue.emplace_front(arc.next, length) : queue.emplace_back(arc.next, length + 1);
    }
  }
  return -1;
}

}  // namespace doppio::wfst

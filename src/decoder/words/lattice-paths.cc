#include "decoder/words/lattice-paths.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace doppio::decoder {

LatticePaths::LatticePaths(const wfst::CompactLattice& lattice)
    : lattice_(lattice),
      best_way_in_(lattice.states.size()),
      best_way_out_(lattice.states.size(), -1),
      cost_to_end_(lattice.states.size()) {
  std::vector<double> cost_from_start(lattice.states.size(), kInfiniteCost);
  cost_from_start[lattice.start] = 0;
  for (int32_t s = 0; s < lattice.NumStates(); ++s) {
    for (int32_t a = 0; a < std::ssize(lattice.states[s].arcs); ++a) {
      const auto& arc = lattice.states[s].arcs[a];
      const double cost = cost_from_start[s] + arc.weight.cost.Total();
      if (cost >= cost_from_start[arc.next]) continue;
      cost_from_start[arc.next] = cost;
      best_way_in_[arc.next] = {s, a};
    }
  }
  for (int32_t s = lattice.NumStates(); s-- > 0;) {
    cost_to_end_[s] = lattice.states[s].final.cost.Total();
    for (int32_t a = 0; a < std::ssize(lattice.states[s].arcs); ++a) {
      const auto& arc = lattice.states[s].arcs[a];
      const double cost = arc.weight.cost.Total() + cost_to_end_[arc.next];
      if (cost >= cost_to_end_[s]) continue;
      cost_to_end_[s] = cost;
      best_way_out_[s] = a;
    }
  }
}

WordPath LatticePaths::Join(const std::vector<ArcPlace>& arcs, int32_t last_state) const {
  WordPath path;
  wfst::CompactLatticeWeight total;
  for (const ArcPlace place : arcs) {
    const auto& arc = lattice_.states[place.state].arcs[place.arc];
    if (arc.olabel != kEpsilon) {
      path.words.push_back(arc.olabel);
      path.label_frames.push_back(static_cast<int32_t>(total.alignment.size()));
    }
    total.Append(arc.weight);
  }
  total.Append(lattice_.states[last_state].final);
  path.alignment = std::move(total.alignment);
  path.cost = total.cost;
  return path;
}

// A* with the exact cost to the end, so complete paths come out in order, and no state is left more than `count` times.
std::vector<WordPath> LatticePaths::Best(int32_t count) const {
  struct Prefix {
    int32_t before;  // The prefix without its last arc.
    ArcPlace last;
    int32_t state;
    double cost;
  };
  std::vector<Prefix> prefixes{{-1, {}, lattice_.start, 0}};
  using Entry = std::tuple<double, int32_t, bool>;  // The whole cost, a prefix, and whether it ends there.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  queue.emplace(cost_to_end_[lattice_.start], 0, false);
  std::vector<int32_t> visits(lattice_.states.size());
  std::vector<WordPath> paths;
  while (!queue.empty() && std::ssize(paths) < count) {
    const auto [whole_cost, index, ends] = queue.top();
    queue.pop();
    const Prefix prefix = prefixes[index];
    if (ends) {
      std::vector<ArcPlace> arcs;
      for (int32_t at = index; at > 0; at = prefixes[at].before) arcs.push_back(prefixes[at].last);
      std::reverse(arcs.begin(), arcs.end());
      paths.push_back(Join(arcs, prefix.state));
      continue;
    }
    if (++visits[prefix.state] > count) continue;
    const auto& state = lattice_.states[prefix.state];
    if (state.is_final()) queue.emplace(prefix.cost + state.final.cost.Total(), index, true);
    for (int32_t a = 0; a < std::ssize(state.arcs); ++a) {
      const double cost = prefix.cost + state.arcs[a].weight.cost.Total();
      queue.emplace(cost + cost_to_end_[state.arcs[a].next], static_cast<int32_t>(prefixes.size()), false);
      prefixes.push_back({index, {prefix.state, a}, state.arcs[a].next, cost});
    }
  }
  return paths;
}

WordPath LatticePaths::Through(ArcPlace place, size_t& words_before) const {
  std::vector<ArcPlace> arcs;
  words_before = 0;
  for (ArcPlace at = best_way_in_[place.state]; at.state != kNoState; at = best_way_in_[at.state]) {
    arcs.push_back(at);
    words_before += lattice_.states[at.state].arcs[at.arc].olabel != kEpsilon ? 1 : 0;
  }
  std::reverse(arcs.begin(), arcs.end());
  while (place.arc >= 0) {
    arcs.push_back(place);
    place.state = lattice_.states[place.state].arcs[place.arc].next;
    place.arc = best_way_out_[place.state];
  }
  return Join(arcs, place.state);
}

}  // namespace doppio::decoder

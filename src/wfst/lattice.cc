#include "wfst/lattice.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "wfst/structure.h"

namespace doppio::wfst {
namespace {

void AddChain(Lattice& lattice, int32_t from, int32_t word, const CompactLatticeWeight& weight, int32_t to) {
  LatticeWeight cost = weight.cost;
  for (size_t i = 0; i + 1 < weight.alignment.size(); ++i) {
    const int32_t middle = lattice.AddState();
    lattice.AddArc(from, {weight.alignment[i], std::exchange(word, kEpsilon), std::exchange(cost, {}), middle});
    from = middle;
  }
  lattice.AddArc(from, {weight.alignment.empty() ? kEpsilon : weight.alignment.back(), word, cost, to});
}

// The states in the middle of a chain: one way in, and one way out, which has no word.
std::vector<char> ChainLinks(const Lattice& lattice) {
  std::vector<int32_t> ways_in(lattice.states.size());
  for (const Lattice::State& state : lattice.states) {
    for (const Lattice::Arc& arc : state.arcs) ++ways_in[arc.next];
  }
  std::vector<char> links(lattice.states.size());
  for (int32_t s = 0; s < lattice.NumStates(); ++s) {
    const Lattice::State& state = lattice.states[s];
    links[s] = static_cast<char>(s != lattice.start && ways_in[s] == 1 && !state.is_final() && state.arcs.size() == 1 &&
                                 state.arcs[0].olabel == kEpsilon);
  }
  return links;
}

void ScaleCost(LatticeWeight& cost, LatticeScales scale) {
  if (cost.Total() == kInfiniteCost) return;
  cost = {cost.graph * scale.graph + cost.acoustic * scale.acoustic_to_graph,
          cost.acoustic * scale.acoustic + cost.graph * scale.graph_to_acoustic};
}

// Sums along any path then stay finite in single precision.
void CheckSize(LatticeWeight cost) {
  constexpr float kLargest = 1e28F;
  if (cost.Total() == kInfiniteCost || std::abs(cost.graph) + std::abs(cost.acoustic) <= kLargest) return;
  Fail("the lattice has the cost {},{}, which is too large to add to others", cost.graph, cost.acoustic);
}

}  // namespace

void CompactLatticeWeight::Append(const CompactLatticeWeight& next) {
  cost = cost + next.cost;
  alignment.insert(alignment.end(), next.alignment.begin(), next.alignment.end());
}

void CompactLatticeWeight::AppendKey(std::vector<int32_t>& key, float delta) const {
  const auto rounded = [delta](float value) { return std::bit_cast<int32_t>(std::round(value / delta) + 0.0F); };
  key.insert(key.end(), {rounded(cost.graph), rounded(cost.acoustic), static_cast<int32_t>(alignment.size())});
  key.insert(key.end(), alignment.begin(), alignment.end());
}

CompactLatticeWeight PullOutCommonWeight(std::span<CompactLatticeWeight* const> weights) {
  CompactLatticeWeight common = *weights.front();
  std::vector<int32_t>& prefix = common.alignment;
  for (const CompactLatticeWeight* weight : weights) {
    if (weight->cost.BetterThan(common.cost)) common.cost = weight->cost;
    const std::vector<int32_t>& frames = weight->alignment;
    prefix.erase(std::mismatch(prefix.begin(), prefix.end(), frames.begin(), frames.end()).first, prefix.end());
  }
  for (CompactLatticeWeight* weight : weights) {
    weight->cost = weight->cost - common.cost;
    weight->alignment.erase(weight->alignment.begin(), weight->alignment.begin() + std::ssize(prefix));
  }
  return common;
}

Lattice ToLattice(const CompactLattice& compact) {
  Lattice lattice{compact.start, std::vector<Lattice::State>(compact.states.size())};
  for (int32_t s = 0; s < compact.NumStates(); ++s) {
    const auto& [final, arcs] = compact.states[s];
    if (final.alignment.empty()) {
      lattice.states[s].final = final.cost;
    } else {
      const int32_t last = lattice.AddState();
      lattice.states[last].final = {};
      AddChain(lattice, s, kEpsilon, final, last);
    }
    for (const CompactLattice::Arc& arc : arcs) AddChain(lattice, s, arc.olabel, arc.weight, arc.next);
  }
  return lattice;
}

CompactLattice ToCompactLattice(Lattice lattice) {
  Connect(lattice);
  const std::vector<char> is_link = ChainLinks(lattice);
  CompactLattice compact{lattice.start, std::vector<CompactLattice::State>(lattice.states.size())};
  for (int32_t s = 0; s < lattice.NumStates(); ++s) {
    if (is_link[s]) continue;
    compact.states[s].final.cost = lattice.states[s].final;
    for (const Lattice::Arc& first : lattice.states[s].arcs) {
      CompactLattice::Arc chain{first.olabel, first.olabel};
      for (const Lattice::Arc* arc = &first;; arc = lattice.states[arc->next].arcs.data()) {
        chain.weight.cost = chain.weight.cost + arc->weight;
        if (arc->ilabel != kEpsilon) chain.weight.alignment.push_back(arc->ilabel);
        chain.next = arc->next;
        if (!is_link[arc->next]) break;
      }
      compact.AddArc(s, std::move(chain));
    }
  }
  Connect(compact);
  TopSort(compact);
  return compact;
}

void Scale(Lattice& lattice, LatticeScales scale) {
  for (Lattice::State& state : lattice.states) {
    ScaleCost(state.final, scale);
    for (Lattice::Arc& arc : state.arcs) ScaleCost(arc.weight, scale);
  }
}

void Scale(CompactLattice& lattice, LatticeScales scale) {
  for (CompactLattice::State& state : lattice.states) {
    ScaleCost(state.final.cost, scale);
    for (CompactLattice::Arc& arc : state.arcs) ScaleCost(arc.weight.cost, scale);
  }
}

void AddWordPenalty(CompactLattice& lattice, float penalty) {
  for (CompactLattice::State& state : lattice.states) {
    for (CompactLattice::Arc& arc : state.arcs) {
      if (arc.olabel != kEpsilon) arc.weight.cost.graph += penalty;
    }
  }
}

void PrepareForSearch(Lattice& lattice) {
  Connect(lattice);
  if (!TopSort(lattice)) Fail("the lattice has a cycle");
  for (const Lattice::State& state : lattice.states) {
    CheckSize(state.final);
    for (const Lattice::Arc& arc : state.arcs) CheckSize(arc.weight);
  }
}

std::optional<LatticePath> BestPath(Lattice lattice) {
  PrepareForSearch(lattice);
  if (lattice.empty()) return std::nullopt;
  // The best way to each state, and last to the end. Of two that are equally good, the first found stays.
  struct Way {
    std::pair<double, double> cost{kInfiniteCost, 0};  // Total and graph; floats are too coarse for hours of audio.
    int32_t from = kNoState;
    const Lattice::Arc* arc = nullptr;
  };
  std::vector<Way> ways(lattice.states.size() + 1);
  ways[lattice.start].cost = {};
  for (int32_t s = 0; s < lattice.NumStates(); ++s) {
    const auto offer = [&](Way& way, LatticeWeight weight, const Lattice::Arc* arc) {
      const std::pair cost{ways[s].cost.first + weight.graph + weight.acoustic, ways[s].cost.second + weight.graph};
      if (cost < way.cost && cost.first < kInfiniteCost) way = {cost, s, arc};
    };
    offer(ways.back(), lattice.states[s].final, nullptr);
    for (const Lattice::Arc& arc : lattice.states[s].arcs) offer(ways[arc.next], arc.weight, &arc);
  }
  if (ways.back().from == kNoState) return std::nullopt;

  std::vector<int32_t> words;
  std::vector<int32_t> alignment;
  for (const Way* way = &ways[ways.back().from]; way->arc != nullptr; way = &ways[way->from]) {
    if (way->arc->olabel != kEpsilon) words.push_back(way->arc->olabel);
    if (way->arc->ilabel != kEpsilon) alignment.push_back(way->arc->ilabel);
  }
  const auto [total, graph] = ways.back().cost;
  const LatticeWeight cost{static_cast<float>(graph), static_cast<float>(total - graph)};
  return LatticePath{{words.rbegin(), words.rend()}, {alignment.rbegin(), alignment.rend()}, cost};
}

}  // namespace doppio::wfst

// Lattices: acyclic graphs of a decoder's alternatives, which keep graph and acoustic costs apart.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "wfst/fst.h"

namespace doppio::wfst {

struct LatticeWeight {
  float graph = 0;
  float acoustic = 0;

  static LatticeWeight Zero() { return {kInfiniteCost, kInfiniteCost}; }
  float Total() const { return graph + acoustic; }

  // The smaller total wins, and then the smaller graph cost.
  bool BetterThan(LatticeWeight other) const {
    return Total() < other.Total() || (Total() == other.Total() && graph < other.graph);
  }

  LatticeWeight operator+(LatticeWeight other) const { return {graph + other.graph, acoustic + other.acoustic}; }
  LatticeWeight operator-(LatticeWeight other) const { return {graph - other.graph, acoustic - other.acoustic}; }
  bool operator==(const LatticeWeight&) const = default;
};

struct CompactLatticeWeight {
  LatticeWeight cost;
  std::vector<int32_t> alignment;  // One transition-id per frame.

  static CompactLatticeWeight Zero() { return {LatticeWeight::Zero(), {}}; }
  bool operator==(const CompactLatticeWeight&) const = default;

  void Append(const CompactLatticeWeight& next);

  // Adds integers that stand for this weight, with its costs rounded to multiples of delta.
  void AppendKey(std::vector<int32_t>& key, float delta) const;
};

// Takes out of some weights the best of their costs and the frames that they all begin with, and returns those.
CompactLatticeWeight PullOutCommonWeight(std::span<CompactLatticeWeight* const> weights);

// Inputs are transition-ids and outputs are words.
using Lattice = BasicFst<LatticeWeight>;

// An acceptor of words. Final weights can hold frames too.
using CompactLattice = BasicFst<CompactLatticeWeight>;

// Each alignment becomes a chain of arcs, with the word and the cost on the first.
Lattice ToLattice(const CompactLattice& compact);

// Each chain of arcs without a branch or a second word becomes one arc. Nothing is determinized.
CompactLattice ToCompactLattice(Lattice lattice);

// graph' = graph * graph_scale + acoustic * acoustic_to_graph, and the same the other way round.
struct LatticeScales {
  float graph = 1;
  float acoustic = 1;
  float acoustic_to_graph = 0;
  float graph_to_acoustic = 0;
};
void Scale(Lattice& lattice, LatticeScales scale);
void Scale(CompactLattice& lattice, LatticeScales scale);

// Adds to the graph cost of each word.
void AddWordPenalty(CompactLattice& lattice, float penalty);

struct LatticePath {
  std::vector<int32_t> words;
  std::vector<int32_t> alignment;
  LatticeWeight cost;
};

// Nothing if there is no complete path. A cycle is an Error.
std::optional<LatticePath> BestPath(Lattice lattice);

// Connects the lattice and sorts its states so that arcs lead forward. A cycle is an Error.
void PrepareForSearch(Lattice& lattice);

}  // namespace doppio::wfst

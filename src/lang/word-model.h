#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wfst/lattice.h"

namespace doppio::lang {

// A language model as a deterministic machine over word ids. Several threads may use it.
class WordModel {
 public:
  using History = std::vector<int32_t>;

  virtual ~WordModel() = default;
  virtual History Start() const = 0;

  // The cost of the word, which then joins the history. Infinite if it is impossible.
  virtual float Advance(History& history, int32_t word) const = 0;
  virtual float FinalCost(const History& history) const = 0;
};

// The least cost of each sequence of a graph's output labels, back-off arcs included.
class GraphWordModel final : public WordModel {
 public:
  explicit GraphWordModel(Fst graph);

  const Fst& graph() const { return graph_; }

  History Start() const override;
  float Advance(History& history, int32_t word) const override;
  float FinalCost(const History& history) const override;

 private:
  Fst graph_;
};

// Adds `scale` times the model's cost to the graph cost of each path, and drops the paths that it finds impossible. The
// result may be empty. Its arcs lead to higher states. A cycle is an Error.
wfst::CompactLattice Rescore(wfst::CompactLattice lattice, const WordModel& model, float scale);

}  // namespace doppio::lang

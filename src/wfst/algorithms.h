// The weighted algorithms that OpenFst supplies. Its libraries take longer to load than a tool may take to start, so
// they are loaded on the first call. All of these may be called from several threads.
#pragma once

#include <memory>
#include <vector>

#include "wfst/fst.h"

namespace doppio {

inline constexpr float kDefaultDelta = 1.0F / 1024;

// Matches a's outputs with b's inputs. Arcs may be in any order. The result is connected.
Fst Compose(const Fst& a, const Fst& b);

// One operand of many compositions, prepared once.
class Composer {
 public:
  // `matched` is the side of `fixed` that meets the other operand: kOutput gives fixed o other, and kInput gives
  // other o fixed.
  Composer(const Fst& fixed, Side matched);

  Fst Compose(const Fst& other) const;

 private:
  std::shared_ptr<const void> fixed_;
  Side matched_;
};

// Removes the arcs whose labels are both epsilon. The result is connected.
void RemoveEpsilons(Fst& fst, Semiring semiring = Semiring::kTropical);

// Merges equivalent states, treating both labels and the cost of an arc as one symbol, so that no cost or label moves.
// Costs are first rounded to multiples of delta; 0 leaves them as they are. The input need not be deterministic.
// The result is connected and sorted by input label.
void Minimize(Fst& fst, float delta = kDefaultDelta);

// Moves costs toward the start, until each other state's arcs and final cost add up to probability 1. The total stays
// at the start, unless it is removed. In the log semiring the total must be finite.
void PushWeights(Fst& fst, Semiring semiring, bool remove_total = false);

// The total cost of the paths from each state to the end. In the log semiring it must be finite.
std::vector<float> CostsToEnd(const Fst& fst, Semiring semiring);

// The arcs of the cheapest complete path, as a chain of states numbered from 0. Empty if there is no path.
Fst ShortestPath(const Fst& fst);

}  // namespace doppio

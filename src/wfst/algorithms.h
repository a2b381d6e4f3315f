// The weighted algorithms that OpenFst supplies. Its libraries take longer to load than a tool may take to start, so
// they are loaded on the first call. All of these may be called from several threads.
#pragma once

#include <memory>

#include "wfst/fst.h"

namespace doppio::wfst {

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

// Removes the arcs whose labels are both epsilon. The result is connected. A cycle of input epsilons is an Error.
void RemoveEpsilons(Fst& fst, Semiring semiring = Semiring::kTropical);

// Merges equivalent states, treating both labels and the cost of an arc as one symbol, so that no cost or label moves.
// Costs are first rounded to multiples of delta; 0 leaves them as they are. The input need not be deterministic.
// The result is connected and sorted by input label.
void Minimize(Fst& fst, float delta = kDefaultDelta);

// Moves costs toward the start, until the best way from each other state to the end costs nothing. The best path's cost
// stays at the start, unless it is removed.
void PushWeights(Fst& fst, bool remove_total = false);

}  // namespace doppio::wfst

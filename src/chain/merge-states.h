#pragma once

#include "wfst/fst.h"

namespace doppio::chain {

// Shrinks a connected, epsilon-free acceptor that need not be deterministic, by merging states that have the same
// future or the same past. The total probability of each label sequence stays, except that costs which round to one
// multiple of `delta` count as equal. In the result, the arcs and final cost of every state add up to the same total.
void MergeEquivalentStates(Fst& acceptor, float delta);

}  // namespace doppio::chain

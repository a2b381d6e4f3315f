// Changes to where a graph's costs and epsilons stand, which keep the cost of every complete path.
#pragma once

#include "wfst/fst.h"

namespace doppio::wfst {

// Moves costs so that at every state the probabilities of the arcs and of ending add up to the same value, to within
// `delta` in the log. Unlike PushWeights it does not need a finite total. The graph must be connected.
void EqualizeStateTotals(Fst& fst, float delta = 1e-3F);

// Removes the input epsilons that can go without adding arcs: those that are a state's only way in or only way out.
void RemoveEasyEpsilons(Fst& fst);

}  // namespace doppio::wfst

// Weighted determinization. Unlike OpenFst's it removes input epsilons as it goes, and it can be told when to give up.
#pragma once

#include <cstdint>
#include <optional>

#include "wfst/algorithms.h"
#include "wfst/fst.h"

namespace doppio::wfst {

struct DeterminizeOptions {
  Semiring semiring = Semiring::kTropical;
  int32_t max_states = 100'000'000;
  float delta = kDefaultDelta;  // Subsets whose costs differ by less count as one.
};

// An equivalent transducer in which no state has two arcs with one input label, sorted by that label. Input epsilons
// are left only where a transducer emits several labels at once. Returns nothing if that takes more than max_states
// states. It is an Error if one input sequence has two outputs.
std::optional<Fst> Determinize(Fst fst, const DeterminizeOptions& options = {});

}  // namespace doppio::wfst

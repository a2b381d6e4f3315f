// The two graphs that LF-MMI derives from the phone language model. Their labels are pdf + 1.
#pragma once

#include <vector>

#include "hmm/transition-model.h"
#include "hmm/tree.h"
#include "wfst/fst.h"

namespace doppio::chain {

// den.fst: an epsilon-free acceptor of every pdf sequence, weighted by the language model and the HMMs' transitions.
Fst MakeDenominatorFst(const Fst& phone_lm, const hmm::Tree& tree, const hmm::TransitionModel& model);

// It is an Error, which says what the graph seems to be, unless it has the form of a den.fst.
void CheckDenominatorFst(const Fst& den_fst);

// Where a chunk that is cut from the middle of an utterance may begin: the mean of the first 100 distributions over
// states of a random walk from the start.
std::vector<double> InitialProbabilities(const Fst& den_fst);

// normalization.fst: den.fst, entered by its initial probabilities and left at any state. Sorted by label.
Fst MakeNormalizationFst(const Fst& den_fst);

}  // namespace doppio::chain

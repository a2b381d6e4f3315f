// Re-estimates transition probabilities and pdf priors from alignments.
#pragma once

#include <span>

#include "hmm/transition-model.h"

namespace doppio::hmm {

struct TransitionUpdateOptions {
  float floor = 0.01F;
  float min_count = 5;
  bool share_for_pdfs = false;
};

// `counts` is indexed by transition-id. Each state gets its relative frequencies, floored, unless it is too rare.
void UpdateTransitions(TransitionModel& model, std::span<const double> counts, const TransitionUpdateOptions& options);

// The share of the frames that each pdf has, floored and normalized again.
Vector EstimatePriors(const TransitionModel& model, std::span<const double> counts, float floor);

}  // namespace doppio::hmm

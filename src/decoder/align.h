// Viterbi alignment of an utterance with its own graph.
#pragma once

#include <optional>
#include <string>

#include "hmm/transition-model.h"
#include "io/matrix.h"
#include "wfst/lattice.h"

namespace doppio::decoder {

struct AlignOptions {
  float beam = 200;
  float retry_beam = 0;
  bool careful = false;
  hmm::TransitionScales scales;
};

struct AlignResult {
  std::optional<wfst::LatticePath> path;
  std::string failure;  // Why there is no path.
  bool retried = false;
};

// The graph comes without transition costs, which are added here. The scores are scaled log-likelihoods.
AlignResult Align(Fst graph, const Matrix& scores, const hmm::TransitionModel& model, const AlignOptions& options);

}  // namespace doppio::decoder

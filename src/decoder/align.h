// Viterbi alignment of an utterance with its own graph.
#pragma once

#include <optional>
#include <string>

#include "base/flags.h"
#include "decoder/scorer.h"
#include "hmm/transition-model.h"
#include "wfst/lattice.h"

namespace doppio {

struct AlignOptions {
  float beam = 200;
  float retry_beam = 0;
  bool careful = false;
  TransitionScales scales;

  void Declare(Flags& flags);
};

struct AlignResult {
  std::optional<LatticePath> path;
  std::string failure;  // Why there is no path.
  bool retried = false;
};

// The graph comes without transition costs, which are added here. The scores are scaled log-likelihoods.
AlignResult Align(Fst graph, const Matrix& scores, const TransitionModel& model, const AlignOptions& options);

struct AlignJob {
  AlignOptions options;
  std::string graphs;
  std::string input;
  std::string alignments;
  std::string frame_scores;  // If not empty, gets the unscaled log-likelihood of each frame's pdf.
};

void AlignTable(const AlignJob& job, const TransitionModel& model, float acoustic_scale, Scorer& scorer);

}  // namespace doppio

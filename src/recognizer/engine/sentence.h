// From a search to words with their times and confidences.
#pragma once

#include <cstdint>

#include "decoder/words/lattice-paths.h"
#include "decoder/words/word-times.h"
#include "recognizer/engine/engine.h"
#include "recognizer/engine/result.h"
#include "wfst/lattice-determinize.h"

namespace doppio::recognizer {

// Where a search lies in its utterance.
struct Place {
  int64_t first_output = 0;
  int64_t frames = 0;  // Of the input so far. No time is past their end.

  double Seconds(const Engine& engine, int32_t output) const;
};

// The best path so far. Its cost is not set.
decoder::WordPath BestPathOf(const BeamSearch& search, bool use_final_costs);

std::vector<decoder::FrameSpan> SpansOf(const Engine& engine, const decoder::WordPath& path);

Hypothesis WordsOnPath(const Engine& engine, const decoder::WordPath& path, Place place);

struct SentenceOptions {
  float lattice_beam = 0;
  int32_t alternatives = 0;
  bool rescore = true;
};

// As LatticePaths needs it. Empty if no path is left.
wfst::DeterminizedLattice WordLatticeOf(const Engine& engine, const BeamSearch& search, const SentenceOptions& options);

Result FinishSentence(const Engine& engine, const BeamSearch& search, Place place, const SentenceOptions& options);

}  // namespace doppio::recognizer

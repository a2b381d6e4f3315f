// Recordings that are too long to train on, and the pieces that they are cut into.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "data/data-dir.h"
#include "recognizer/engine/result.h"

namespace doppio::fit {

struct Cut {
  struct Piece {
    int32_t begin = 0;  // In hundredths of a second from the utterance's start.
    int32_t end = 0;
    int32_t words = 0;  // It has the next so many of the transcript.
  };

  std::vector<Piece> pieces;
  std::string failure;  // Why there are none.
};

using Cuts = std::map<std::string, Cut, std::less<>>;  // By utterance.

// At the longest pauses between aligned words, until no piece is over `most_seconds`. Most of a long pause is left out,
// since it may hold speech that the transcript lacks.
Cut CutAtPauses(std::span<const recognizer::Word> words, double seconds, double most_seconds);

// Replaces utterances by their pieces. One whose transcript no longer has as many words stays whole.
void ApplyCuts(const Cuts& cuts, data::DataDir& dir);

}  // namespace doppio::fit

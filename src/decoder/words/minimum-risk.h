// The word sequence with the fewest expected errors (Xu, Povey, Mangu and Zhu, 2011).
//
// The hypothesis r has an empty slot before, between and after its words. A forward pass finds E(s, q), the expected
// edit distance between the paths to state s and the first q slots. Each arc takes the cheapest of three moves: its
// word fills slot q, it is inserted, or slot q stays empty. A backward pass follows those moves, and sums for each slot
// the probability of each word in it. Each slot then takes its likeliest word, until nothing changes.
#pragma once

#include <cstdint>
#include <vector>

#include "decoder/words/lattice-paths.h"

namespace doppio::decoder {

struct LikelyWord {
  int32_t word = 0;
  float confidence = 0;  // The probability that it fills its slot.
  ArcPlace arc;          // The one that adds most to that.
};

// The lattice is as for LatticePaths, and its costs count as they are. It starts from these words, of the best path.
std::vector<LikelyWord> MinimumRiskWords(const wfst::CompactLattice& lattice, std::vector<int32_t> words);

}  // namespace doppio::decoder

// The best paths of a compact lattice. It must be connected, and its arcs must lead to higher states.
#pragma once

#include <cstdint>
#include <vector>

#include "wfst/lattice.h"

namespace doppio::decoder {

struct ArcPlace {
  int32_t state = kNoState;
  int32_t arc = 0;
};

struct WordPath : wfst::LatticePath {
  std::vector<int32_t> label_frames;  // Where the arc of each word begins.
};

class LatticePaths {
 public:
  // The lattice must outlive this.
  explicit LatticePaths(const wfst::CompactLattice& lattice);

  // Up to `count` of them, the best first.
  std::vector<WordPath> Best(int32_t count) const;

  // The best path through an arc. `words_before` gets the number of words in front of the arc.
  WordPath Through(ArcPlace place, size_t& words_before) const;

 private:
  WordPath Join(const std::vector<ArcPlace>& arcs, int32_t last_state) const;

  const wfst::CompactLattice& lattice_;
  std::vector<ArcPlace> best_way_in_;
  std::vector<int32_t> best_way_out_;  // An arc, or -1 for ending there.
  std::vector<double> cost_to_end_;
};

}  // namespace doppio::decoder

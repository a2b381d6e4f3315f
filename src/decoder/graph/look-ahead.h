// What a state g of the right graph has in store for a state h of the left one.
//
// With R(h) the output labels that can come next from h, the look-ahead cost is
//   -ln sum of exp(-w) over the arcs of g whose label is in R(h), and over g's final cost if h can end.
// It is infinite for a dead end. A graph of type olabel_lookahead has R(h) as intervals, so a sum is a difference of
// two running sums. For any other, a label sets one of 64 bits, and the cost is 0 wherever h and g have a bit in
// common.
#pragma once

#include <cstdint>
#include <vector>

#include "base/zeroed-array.h"
#include "wfst/graph-source.h"

namespace doppio::decoder {

// A state of the right graph.
struct WordState {
  WordState(const wfst::ArcSource& graph, int32_t state);

  size_t Bytes() const;

  float final_cost;
  std::vector<Arc> back_offs;  // The arcs without an input label.
  std::vector<Arc> arcs;       // The others, by label.
  std::vector<int32_t> labels;
  std::vector<double> sums;  // Of exp(-w) over the arcs before each, and over all.
  uint64_t bits = 0;
};

class LookAhead {
 public:
  explicit LookAhead(const wfst::ArcSource& left);

  float Cost(int32_t state, const WordState& words);

  // True only if the same labels can come next from both.
  bool AreAlike(int32_t state, int32_t other) const;

 private:
  uint64_t BitsOf(int32_t state, int depth);

  const wfst::ArcSource& left_;
  ZeroedArray<uint64_t> bits_;  // Of each state, or 0 if not yet known.
};

}  // namespace doppio::decoder

// What a state g of the right graph has in store for a state h of the left one.
//
// With R(h) the output labels that can come next from h, the look-ahead cost is
//   -ln sum of exp(-w) over the arcs of g whose label is in R(h), and over g's final cost if h can end.
// It is infinite for a dead end. A graph of type olabel_lookahead has R(h) as intervals, so a sum is a difference of
// two running sums. For any other, each label that the right graph takes sets one of 62 bits, and the cost is 0
// wherever h and g have a bit in common. Other labels set none, or else the beginnings of a whole dictionary's words
// would crowd those of a transcript or a grammar out of the search.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/zeroed-array.h"
#include "decoder/graph/word-state.h"

namespace doppio::decoder {

class LookAhead {
 public:
  LookAhead(const wfst::ArcSource& left, const wfst::ArcSource& right);

  float Cost(int32_t state, const WordState& words);

  // The cost after each of the state's arcs that has no output and does not lead to a state that is alike.
  void CostsAfter(int32_t state, std::span<const Arc> arcs, const WordState& words, std::vector<float>& costs);

  // True only if the same labels can come next from both.
  bool AreAlike(int32_t state, int32_t other) const {
    return state == other || (exact_ && reach_.set_of_state[state] == reach_.set_of_state[other]);
  }

  size_t BytesKept() const { return bytes_kept_; }
  void Forget();

 private:
  // The labels cut into stretches, each with the sets that have it. A state between words has an arc for each first
  // phone, with a thousand intervals in all, while g has only a few words. It is quicker to look each word up in this.
  struct Fan {
    std::vector<int32_t> sets;
    std::vector<int32_t> cuts;          // Stretch i lies from cuts[i] up to cuts[i + 1].
    std::vector<int32_t> first_member;  // Of each stretch, and the end.
    std::vector<int32_t> members;       // Places in `sets`.
  };
  struct FanOfState {
    const Fan* fan = nullptr;
    std::vector<int32_t> places;  // In its sets, for each arc; -1 for one that needs no cost.
  };

  bool NeedsCost(int32_t state, const Arc& arc) const { return arc.olabel == kEpsilon && !AreAlike(state, arc.next); }
  float CostOfSet(int32_t set, const WordState& words) const;
  const FanOfState& FanOf(int32_t state, std::span<const Arc> arcs);
  Fan MakeFan(std::vector<int32_t> sets) const;
  uint64_t BitOf(int32_t label) const;
  bool HasAnyOf(const WordState& words, uint64_t bits) const;
  uint64_t BitsOf(int32_t state, int depth);

  const wfst::ArcSource& left_;
  const wfst::ReachTable& reach_;
  bool exact_;
  std::unordered_map<int32_t, uint64_t> bit_of_label_;
  ZeroedArray<uint64_t> bits_;  // Of each state, or 0 if not yet known.
  std::map<std::vector<int32_t>, Fan> fans_;
  std::unordered_map<int32_t, FanOfState> fan_of_state_;

  // By set, for the few states with very many words, above all that of the unigrams. NaN if it is not yet known.
  std::vector<std::pair<const WordState*, std::vector<float>>> known_costs_;
  size_t bytes_kept_ = 0;
  std::vector<double> sums_;
};

}  // namespace doppio::decoder

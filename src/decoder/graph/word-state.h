#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wfst/graph-source.h"

namespace doppio::decoder {

// std::lower_bound from a place on, without the branches that no processor can predict.
inline size_t FirstNotBelow(std::span<const int32_t> sorted, int32_t value, size_t from) {
  size_t count = sorted.size() - from;
  for (; count > 1; count -= count / 2) from += static_cast<size_t>(sorted[from + count / 2 - 1] < value) * (count / 2);
  return from + (count == 1 && sorted[from] < value ? 1 : 0);
}

// A state of the right graph of a composition, with what the look-ahead asks of it.
class WordState {
 public:
  // The graph must outlive this.
  WordState(const wfst::ArcSource& graph, int32_t state);

  float final_cost() const { return final_cost_; }
  double final_probability() const { return final_probability_; }

  // The arcs without an input label.
  const std::vector<Arc>& back_offs() const { return back_offs_; }

  // Of the others, which are numbered in this order.
  std::span<const int32_t> labels() const { return labels_; }
  Arc ArcAt(size_t i) const { return arcs_.empty() ? Fetch(back_offs_.size() + i) : arcs_[i]; }

  // The first arc whose label is not below this one, which is known not to come before `from`.
  size_t Find(int32_t label, size_t from = 0) const {
    if (!places_.empty()) return label < std::ssize(places_) ? places_[label] : labels_.size();
    return FirstNotBelow(labels_, label, from);
  }

  // Of exp(-w) over the arcs from `begin` up to `end`.
  double Sum(size_t begin, size_t end) const { return sums_[end] - sums_[begin]; }

  size_t Bytes() const;

 private:
  static double Probability(float cost);
  Arc Fetch(size_t arc) const;

  const wfst::ArcSource& graph_;
  int32_t state_;
  float final_cost_;
  double final_probability_ = final_cost_ != kInfiniteCost ? Probability(final_cost_) : 0;
  std::vector<Arc> back_offs_;
  std::vector<int32_t> labels_;
  std::vector<double> sums_;     // Over the arcs before each, and over all.
  std::vector<Arc> arcs_;        // Empty if the graph gives them on demand.
  std::vector<int32_t> places_;  // What Find gives for each label, if the state has a good share of them.
};

}  // namespace doppio::decoder

// The phone language model of the denominator graph: maximum likelihood, unsmoothed and without back-off arcs, so that
// the graph stays small. Its size is set by merging long histories into shorter ones.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "wfst/fst.h"

namespace doppio::chain {

struct PhoneLmOptions {
  int32_t ngram_order = 4;
  int32_t no_prune_ngram_order = 3;
  int32_t num_extra_lm_states = 1000;
};

struct PhoneLm {
  Fst fst;  // A deterministic acceptor, sorted by phone. Final costs are those of the end of the sentence.
  double perplexity = 0;  // On the training data, with the end of the sentence as one more phone.
};

class PhoneLmEstimator {
 public:
  explicit PhoneLmEstimator(const PhoneLmOptions& options);

  void AddSentence(std::span<const int32_t> phones);

  // Uses the counts up.
  PhoneLm Estimate() &&;

 private:
  using History = std::vector<int32_t>;       // Oldest first. Phone 0 begins the sentence.
  using Counts = std::map<int32_t, int64_t>;  // By next phone. Phone 0 ends the sentence.

  struct State {
    History history;
    Counts counts;
    int32_t parent = kNoState;  // The history without its oldest phone, if this one may be removed.
    int32_t live_below = 0;     // How many states with counts have this one as an ancestor.
  };

  int32_t FindOrAdd(const History& history);
  void SetLive(int32_t state, bool live);
  bool IsRemovable(int32_t state) const;
  double RemovalCost(int32_t state) const;
  void Remove(int32_t state);
  void PruneTo(int64_t target);
  int32_t LongestLiveSuffix(History history) const;

  PhoneLmOptions options_;
  std::vector<State> states_;
  std::map<History, int32_t> state_of_history_;
  int64_t num_live_ = 0;  // States with counts.
};

}  // namespace doppio::chain

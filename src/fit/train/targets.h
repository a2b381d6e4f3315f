// What the network's outputs stand for, and the graphs of LF-MMI that follow from that.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "chain/normalizer.h"
#include "chain/phone-lm.h"
#include "fit/data/epoch-plan.h"
#include "lang/graph/compile.h"

namespace doppio::fit {

struct Targets {
  hmm::Tree tree;
  hmm::TransitionModel transitions;
  Fst phone_lm;
};

// The denominator's phone model, from one way to say each utterance.
class PhoneLmBuilder {
 public:
  PhoneLmBuilder(int32_t order, const Language& language, const EpochPlanner& planner, int32_t subsampling);

  // Every utterance must be added, since the model is not smoothed. Without phones, they are drawn at random. Returns
  // those that were used.
  std::vector<int32_t> Add(const Item& item, std::vector<int32_t> phones = {});

  // A bigram also gets sentences of the grammar: LF-MMI does best against the rivals that the decoder will meet, and a
  // small corpus shows few of them.
  Fst Finish(const Fst& grammar) &&;

 private:
  void AddConditions(std::vector<int32_t> phones);

  int32_t order_;
  const Language& language_;
  const EpochPlanner& planner_;
  int32_t subsampling_;
  chain::PhoneLmEstimator estimator_;
  int64_t sentences_ = 0;
  int64_t words_ = 0;
};

// Left biphones that are frequent enough, up to about `num_pdfs` pdfs. A phone's positions in a word are told apart.
hmm::Tree MakeStartingTree(const lang::Lang& lang, const hmm::BiphoneCounts& counts, int32_t num_pdfs);

// Several threads may use it. The language and the targets must outlive it.
class Supervisor {
 public:
  Supervisor(const lang::Lang& lang, const Targets& targets);

  const Fst& denominator() const { return denominator_; }

  // Over transition-ids, for alignment.
  Fst TrainingGraph(std::span<const int32_t> words) const { return compiler_.Compile(words); }

  // All the ways to say the words in this many output frames, weighted as in the denominator.
  chain::Supervision Supervise(const std::vector<int32_t>& words, int32_t frames) const;

 private:
  const Targets& targets_;
  lang::TrainingGraphCompiler compiler_;
  Fst denominator_;
  chain::Normalizer normalizer_;

  // A graph costs more than its utterance's features, so they are kept, until a fixed budget is spent.
  mutable std::mutex mutex_;
  mutable std::map<std::vector<int32_t>, chain::Supervision> cache_;
  mutable int64_t cached_bytes_ = 0;
};

}  // namespace doppio::fit

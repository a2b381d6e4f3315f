// Gives each path of a supervision the weight that it has in the denominator graph, so that the objective is a
// log-probability and never positive.
#pragma once

#include <string>

#include "chain/supervision.h"
#include "wfst/algorithms.h"

namespace doppio::chain {

class Normalizer {
 public:
  // The costs of normalization.fst are multiplied by `scale`.
  explicit Normalizer(Fst normalization_fst, float scale = 1);

  // Throws Unusable if the denominator graph has none of a sequence's paths. Several threads may call this.
  void Apply(Supervision& supervision) const;

 private:
  int32_t num_pdfs_;
  wfst::Composer composer_;
};

Normalizer ReadNormalizer(const std::string& rxfilename, float scale);

// Each label sequence of an acceptor once, at the cost of its best path. Throws Unusable if that takes too many states.
Fst SmallestDeterministic(Fst acceptor);

}  // namespace doppio::chain

#pragma once

#include <utility>

#include "decoder/search/scorer.h"
#include "nnet3/infer/inference.h"

namespace doppio {

// A network's scores for a whole utterance, computed when the search asks for them.
class NetworkScorer final : public Scorer {
 public:
  NetworkScorer(const Inference& network, Matrix features, Ivectors ivectors)
      : network_(network), features_(std::move(features)), ivectors_(std::move(ivectors)) {}

  Matrix Next() override { return network_.Compute(std::exchange(features_, {}), ivectors_); }

 private:
  const Inference& network_;
  Matrix features_;
  Ivectors ivectors_;
};

}  // namespace doppio

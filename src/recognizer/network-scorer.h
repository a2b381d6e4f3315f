#pragma once

#include <utility>

#include "decoder/search/scorer.h"
#include "nnet3/infer/inference.h"

namespace doppio::recognizer {

// A network's scores for a whole utterance, computed when the search asks for them.
class NetworkScorer final : public decoder::Scorer {
 public:
  NetworkScorer(const nnet3::Inference& network, Matrix features, feat::Ivectors ivectors)
      : network_(network), features_(std::move(features)), ivectors_(std::move(ivectors)) {}

  Matrix Next() override { return network_.Compute(std::exchange(features_, {}), ivectors_); }

 private:
  const nnet3::Inference& network_;
  Matrix features_;
  feat::Ivectors ivectors_;
};

}  // namespace doppio::recognizer

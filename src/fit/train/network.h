// The network of a run: where it comes from, and which of its parts learn.
#pragma once

#include <string>
#include <vector>

#include "fit/train/recipe.h"
#include "nnet3/graph/nnet.h"

namespace doppio::fit {

// Matrices that the layers need are written in `folder`.
Nnet MakeNetwork(const FitOptions& options, const Recipe& recipe, const Corpus& corpus, int32_t num_pdfs,
                 const std::string& folder);

// It is an Error if the network does not take the corpus's features and i-vectors.
void CheckInputs(const Nnet& nnet, const Corpus& corpus);

// --freeze and --learning-rate-factors.
class LearningRules {
 public:
  // Keeps a copy of the frozen components. A pattern that matches nothing is an Error.
  // With `holds_statistics`, all batch normalization is frozen.
  LearningRules(const FitOptions& options, const Nnet& start, bool holds_statistics);

  // Leaves test mode, except in frozen normalizations.
  void PrepareForTraining(Nnet& nnet) const;
  void SetLearningRate(float rate, Nnet& nnet) const;

  // Undoes what a rate of 0 does not prevent: the semi-orthogonal constraint, statistics, and rounding in averages.
  void RestoreFrozen(Nnet& nnet) const;

  bool IsFrozen(int32_t component) const { return frozen_[component] != nullptr; }

 private:
  std::vector<float> factors_;
  std::vector<std::unique_ptr<Component>> frozen_;
};

}  // namespace doppio::fit

// Averages of models.
#pragma once

#include <span>
#include <string>

#include "train/diagnostics.h"

namespace doppio::train {

// The weights are scaled to sum to 1; none means equal ones. Settings come from the first model.
Nnet AverageModels(std::span<const std::string> rxfilenames, DoubleVector weights);

// Replaces the statistics of all components by those of one pass, if the network has batch (re)normalization.
// `next` gives the minibatches, and then null. Each need only last until the next call.
void RecomputeStats(FunctionRef<const Minibatch*()> next, Nnet& nnet);

struct CombineOptions {
  int32_t max_objective_evaluations = 30;
  bool batchnorm_test_mode = false;
  bool dropout_test_mode = true;
};

// Of the models, newest first, the average of as many as scores best on the examples, with fresh statistics.
Nnet CombineModels(const CombineOptions& options, std::span<const std::string> rxfilenames, MinibatchReader& reader);

}  // namespace doppio::train

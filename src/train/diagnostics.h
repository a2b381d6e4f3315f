// Scoring a model on examples, without training it.
#pragma once

#include <memory>
#include <vector>

#include "nnet3/plan/executor.h"
#include "train/minibatch.h"

namespace doppio::train {

using Minibatches = std::vector<std::unique_ptr<Minibatch>>;

Minibatches ReadAll(MinibatchReader& reader, const Nnet& nnet);

// One forward pass. Its random stream is fixed by the minibatch's position.
std::vector<Score> ScoreMinibatch(const Minibatch& minibatch, int64_t position, bool accuracy,
                                  nnet3::Executor& executor, nnet3::Pass pass = {});

// (objective + l2) / weight, over all outputs.
double AverageObjective(const std::vector<Score>& totals);

struct AccuracyOptions {
  bool compute_accuracy = true;
  bool per_dim = false;
};

// In the form that Kaldi's scripts parse.
void LogScores(const std::vector<Score>& totals, const AccuracyOptions& options);

}  // namespace doppio::train

// The end of fine-tuning: whether it has helped.
#pragma once

#include <string>

#include "fit/setup/initial-model.h"
#include "fit/train/evaluation.h"

namespace doppio::fit {

// The original network, moved by that share of the way to the tuned one.
Nnet PartlyTuned(const Nnet& original, const Nnet& tuned, float share);

struct Comparison {
  std::string text;  // For the user. Empty if there was nothing to compare.
  bool worse = false;
  bool restored_graph = false;
};

// `result` is that of `model`. If that is worse than the initial model, and was meant to stay near it, then the
// original network takes its place, and the original graph too if that is better and `may_restore_graph`.
Comparison KeepBetterModel(const InitialModel& initial, bool may_restore_graph,
                           FunctionRef<Evaluated(const recognizer::ModelParts&)> evaluate,
                           recognizer::WholeModel& model, Evaluated& result);

}  // namespace doppio::fit

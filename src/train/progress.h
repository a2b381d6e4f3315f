// How a model changed between two iterations.
#pragma once

#include "train/diagnostics.h"

namespace doppio::train {

// For each trainable component: the norm of the change, of the new parameters, and their ratio to the old norm.
void LogParameterChanges(const Nnet& old_nnet, const Nnet& new_nnet);

// How much each component's change added to the objective per frame. The gradient is integrated along the straight
// path between the models, at the middles of this many segments.
void LogObjectiveChanges(const Nnet& old_nnet, const Nnet& new_nnet, const Minibatches& minibatches, int32_t segments,
                         const AccuracyOptions& options);

}  // namespace doppio::train

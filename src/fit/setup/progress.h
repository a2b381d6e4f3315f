// Where a run is, for a program that shows that in its own way.
#pragma once

#include <cmath>
#include <functional>
#include <string>

namespace doppio::fit {

enum class Stage {
  kReading,
  kCutting,  // Any stage of the run that makes a model to cut long recordings with.
  kTraining,
  kAligning,
  kGraph,
  kCheckpoint,  // One has just been written.
};

// NaN stands for a figure that is not known. The last three come only with a checkpoint.
struct Progress {
  Stage stage;
  double share;  // Of the reading or the aligning, and otherwise of the training.
  std::string text;
  double epoch = NAN;
  double train_objective = NAN;
  double valid_objective = NAN;
  double word_error_rate = NAN;
};

// It is called on the thread that began the run. An exception from it ends the run, which can then be resumed.
using Watcher = std::function<void(const Progress&)>;

}  // namespace doppio::fit

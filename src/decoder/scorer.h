// Where the tools that search get their scores from.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "io/matrix.h"
#include "io/tally.h"

namespace doppio {

// Computes an utterance's scaled log-likelihoods, with a column for each pdf. It is called once. Tasks may run at the
// same time, each with its own worker number below NumThreads().
using ScoreTask = std::function<Matrix(int64_t worker)>;

class Scorer {
 public:
  virtual ~Scorer() = default;

  // Makes the task for each utterance in turn, from an input that is not empty. If it returns an empty task, it has
  // told the tally why.
  virtual ScoreTask Prepare(const std::string& key, Matrix input, Tally& tally) = 0;

  // Reports a fault that only shows after the last utterance, such as a failed pipe.
  virtual void Close() {}
};

}  // namespace doppio

#pragma once

#include "io/matrix.h"

namespace doppio::decoder {

// Where a search gets the scores of one utterance from.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // The scaled log-likelihoods of the next frames, with a column for each pdf. Empty if no more are ready.
  virtual Matrix Next() = 0;
};

}  // namespace doppio::decoder

#pragma once

#include <cstdint>

#include "io/matrix.h"

namespace doppio::feat {

// The i-vectors of one utterance: none, a single row, or a row every `period` frames.
struct Ivectors {
  Matrix rows;
  int32_t period = 0;
};

}  // namespace doppio::feat

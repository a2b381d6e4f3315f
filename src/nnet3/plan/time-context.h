#pragma once

#include <cstdint>

#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// The frames of `input` that one frame of an output needs on each side.
struct TimeContext {
  int32_t left = 0;
  int32_t right = 0;
};

// Whether there is an input called input, an output called output, and ivector among any further inputs.
bool IsSimple(const Nnet& nnet);

// Of a simple network, at its worst phase. Optional inputs, and so recurrences, add nothing.
TimeContext ComputeContext(const Nnet& nnet);

}  // namespace doppio::nnet3

#pragma once

#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// Prepares the network for test, and merges into each affine layer the linear steps that follow it: batch norm, scales,
// offsets, and another affine layer where one product is cheaper than the two. A merged node has the name of the last
// step. The outputs stay the same but for rounding, and the network can no longer be trained.
//
// What follows a rectifier stays as it is, and the planner makes it the epilogue of the product before.
void CompileForInference(Nnet& nnet);

}  // namespace doppio::nnet3

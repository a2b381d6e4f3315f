// The frame-level objectives, for output y and targets s:
//   linear:     sum of s * y, with weight sum of s. After a log-softmax this is cross-entropy.
//   quadratic:  -|s - y|^2 / 2, with the number of rows as weight.
#pragma once

#include <memory>
#include <string>

#include "cudamatrix/memory.h"
#include "train/example.h"
#include "train/minibatch.h"

namespace doppio {

// The scratch arena must outlive the minibatch, and may be shared by those that are evaluated on one thread.
std::unique_ptr<Minibatch> MakeFrameMinibatch(std::string name, const Example& example, const Nnet& nnet,
                                              Arena& scratch);

}  // namespace doppio

#pragma once

#include <cstdint>
#include <vector>

#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// For each node whose time runs backward, the SequenceReverseComponent's node that turned it; for the others, -1. A
// reversal of what runs backward runs forward again, and a node that reads both kinds counts as running backward.
std::vector<int32_t> FindOpenReversals(const Nnet& nnet);

}  // namespace doppio::nnet3

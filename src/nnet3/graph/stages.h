#pragma once

#include <vector>

#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// Orders the linked nodes, and groups those of a recurrence. A cycle is an Error unless it shifts time one way, has an
// optional edge to start from, and needs something from outside that ends it.
std::vector<Stage> FindStages(const std::vector<Node>& nodes, const std::vector<InputPattern>& patterns);

}  // namespace doppio::nnet3

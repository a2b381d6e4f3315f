// Rewrites a network so that some nodes take the frames of earlier chunks from outside, and hand on those of this one.
// State then needs nothing from the planner: it is ordinary inputs and outputs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// The input with a node's earlier frames, and the output with both those and its new ones. No config can spell either.
inline std::string PastName(const std::string& node) { return node + "@past"; }
inline std::string KeptName(const std::string& node) { return node + "@kept"; }

// `carried` has a flag for each node, which may be set for input and component nodes. Whatever reads such a node
// prefers its past. ReplaceIndex(a, t, 0) becomes Round(a, chunk_frames), so that each chunk has its own i-vector. The
// original nodes keep their numbers.
Nnet WithCarriedState(const Nnet& nnet, const std::vector<bool>& carried, int32_t chunk_frames);

}  // namespace doppio::nnet3

// Frame graphs: epsilon-free acceptors in which all paths to a state are equally long, and all complete paths too.
// State 0 is the start, and states are numbered in order of time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wfst/fst.h"

namespace doppio::chain {

// Drops the states on no complete path and orders the rest by time. It is an Error if that gives no frame graph.
void SortByTime(Fst& graph);

// The states that lie after t frames are boundaries[t] .. boundaries[t + 1] - 1, for t from 0 to the number of frames.
void FindFrameBoundaries(const Fst& graph, std::vector<int32_t>& boundaries);

// The arcs of frames [begin, end). Paths begin and end in any state at those times, at no cost.
Fst CutFrames(const Fst& graph, std::span<const int32_t> boundaries, int32_t begin, int32_t end);

// Adds `next` to the end of `joined`, which is empty at first.
void AppendFrameGraph(const Fst& next, Fst& joined);

// Undoes a concatenation of equally long graphs. It is an Error if a piece depends on the path through the one before.
std::vector<Fst> SplitFrameGraph(const Fst& joined, int32_t num_pieces);

}  // namespace doppio::chain

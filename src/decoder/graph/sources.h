// The graphs whose states are expanded on demand.
#pragma once

#include <memory>
#include <vector>

#include "decoder/search/search-graph.h"
#include "wfst/graph-source.h"

namespace doppio::decoder {

std::unique_ptr<StateSource> StaticStates(wfst::SharedSource graph);

// left o right, where the input labels in `disambiguation` count as epsilon. The left graph is HCLr, or a whole HCLG.
std::unique_ptr<StateSource> ComposedStates(wfst::SharedSource left, wfst::SharedSource right,
                                            const std::vector<int32_t>& disambiguation);

}  // namespace doppio::decoder

// What the module libdoppio-lookahead.so offers to converted-graph.cc. It is C++17.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "wfst/arc-source.h"

namespace doppio::wfst {

// A graph in one of the types of published models.
struct ConvertedGraph {
  std::shared_ptr<const ArcSource> source;          // Null if the type cannot hold the graph.
  std::string bytes;                                // Of its file.
  std::vector<std::pair<int32_t, int32_t>> labels;  // For olabel_lookahead: each old output label, with its new one.
};

extern "C" void DoppioConvertToLookAhead(const Fst& graph, ConvertedGraph& result);
extern "C" void DoppioConvertToNgram(const Fst& graph, ConvertedGraph& result);

}  // namespace doppio::wfst

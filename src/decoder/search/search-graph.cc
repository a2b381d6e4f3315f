#include "decoder/search/search-graph.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "wfst/structure.h"

namespace doppio::decoder {

SearchGraph::SearchGraph(const Fst& fst, std::span<const int32_t> column_of_label) : start(fst.start) {
  if (fst.empty()) Fail("the graph is empty");
  const int64_t count = fst.NumArcs();
  if (count >= std::numeric_limits<uint32_t>::max()) Fail("the graph has {} arcs, too many to search", count);
  arcs.reserve(count);
  labels.reserve(count);
  const auto add_arcs = [&](const Fst::State& state, bool emitting) {
    const auto first = static_cast<uint32_t>(arcs.size());
    for (const Fst::Arc& arc : state.arcs) {
      if ((arc.ilabel != kEpsilon) != emitting) continue;
      if (arc.ilabel >= std::ssize(column_of_label)) {
        Fail("the graph was made for another model: it has transition-id {}, and this model has only {}", arc.ilabel,
             column_of_label.size() - 1);
      }
      arcs.push_back({arc.next, emitting ? column_of_label[arc.ilabel] : 0, arc.weight});
      labels.push_back({arc.ilabel, arc.olabel});
      columns = std::max(columns, arcs.back().column + 1);
    }
    return first;
  };
  for (const Fst::State& state : fst.states) {
    ranges.push_back({add_arcs(state, false), add_arcs(state, true)});
    final_costs.push_back(state.final);
  }
  ranges.push_back({static_cast<uint32_t>(count), static_cast<uint32_t>(count)});
  if (wfst::HasInputEpsilonCycle(fst))
    Fail("the graph has a cycle of arcs without input labels, so it cannot be searched");
}

}  // namespace doppio::decoder

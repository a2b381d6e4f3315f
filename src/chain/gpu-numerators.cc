#include "chain/gpu-numerators.h"

#include <algorithm>
#include <vector>

#include "chain/frame-graph.h"
#include "cudamatrix/device.h"
#include "cudamatrix/numerators.h"

namespace doppio::chain {
namespace {

using Graphs = NumeratorGraphs;

int64_t CellsOf(const SequenceSupervision& sequence, bool end_to_end) {
  return int64_t{sequence.graph.NumStates()} * (end_to_end ? sequence.num_frames + 1 : 1);
}

struct HostGraphs {
  std::vector<Graphs::Sequence> sequences;
  std::vector<Graphs::Range> ranges;
  std::vector<Graphs::State> states;
  std::vector<Graphs::Arc> leaving;
  int64_t cells = 0;

  void Add(const SequenceSupervision& sequence, bool end_to_end, std::span<const int32_t> column_of_pdf) {
    const Fst& graph = sequence.graph;
    const auto first = static_cast<int32_t>(states.size());
    const size_t arcs_before = leaving.size();
    for (int32_t s = 0; s < graph.NumStates(); ++s) {
      states.push_back({static_cast<int32_t>(leaving.size()), 0, graph.states[s].final});
      for (const Arc& arc : graph.states[s].arcs) {
        leaving.push_back({first + s, first + arc.next, column_of_pdf[arc.ilabel - 1], arc.weight});
      }
    }
    sequences.push_back(
        {cells - first, end_to_end ? graph.NumStates() : 0, static_cast<int32_t>(ranges.size()), first + graph.start});
    cells += CellsOf(sequence, end_to_end);

    std::vector<int32_t> boundaries;
    if (!end_to_end && leaving.size() > arcs_before) FindFrameBoundaries(graph, boundaries);
    for (int32_t t = 0; t <= sequence.num_frames; ++t) {
      if (t + 1 < std::ssize(boundaries)) {
        ranges.push_back({first + boundaries[t], first + boundaries[t + 1]});
      } else {
        ranges.push_back({first, first + (end_to_end ? graph.NumStates() : 0)});
      }
    }
  }

  // Ends the list of states, and returns the arcs by the state that they enter.
  std::vector<Graphs::Arc> Finish() {
    states.push_back({static_cast<int32_t>(leaving.size()), 0, 0});
    for (const Graphs::Arc& arc : leaving) ++states[arc.to].first_entering;
    for (size_t s = 1; s < states.size(); ++s) states[s].first_entering += states[s - 1].first_entering;
    std::vector<Graphs::Arc> entering(leaving.size());
    for (const Graphs::Arc& arc : leaving) entering[--states[arc.to].first_entering] = arc;
    return entering;
  }
};

}  // namespace

bool NumeratorsSuitGpu(const Supervision& supervision) {
  constexpr int64_t kMostCells = int64_t{1} << 25;  // Half a gigabyte.
  if (ActiveGpu() == nullptr) return false;
  int64_t cells = 0;
  for (const SequenceSupervision& sequence : supervision.sequences) cells += CellsOf(sequence, supervision.end_to_end);
  return cells <= kMostCells;
}

void RunGpuNumerators(const Supervision& supervision, ColumnSelection on_host, ColumnSelection selection,
                      CuSubVector packed, CuSums log_probs, Arena& scratch) {
  HostGraphs host;
  Shape largest{supervision.MaxFrames(), supervision.NumSequences(), 0};
  std::vector<int32_t> column_of_pdf(supervision.label_dim);
  for (int32_t n = 0; n < largest.sequences; ++n) {
    const ColumnSelection::Sequence& own = on_host.sequences[n];
    for (int32_t k = 0; k < own.num_columns; ++k) column_of_pdf.at(on_host.columns[own.first_column + k]) = k;
    largest.cols = std::max(largest.cols, own.num_columns);
    host.Add(supervision.sequences[n], supervision.end_to_end, column_of_pdf);
  }
  const std::vector<Graphs::Arc> entering = host.Finish();
  const Graphs graphs{scratch.Keep(host.sequences), scratch.Keep(host.ranges), scratch.Keep(host.states),
                      scratch.Keep(host.leaving), scratch.Keep(entering)};
  NumeratorForwardBackward(graphs, selection, largest, scratch.Array<double>(2 * host.cells), packed, log_probs);
}

}  // namespace doppio::chain

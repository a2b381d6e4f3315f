#include "cudamatrix/numerators.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

using Graphs = NumeratorGraphs;

constexpr double kNever = -std::numeric_limits<double>::infinity();

// One sequence's part of everything.
struct Lattice {
  Graphs::Sequence graph;
  ColumnSelection::Sequence selected;
  const Graphs::Range* ranges;
  CuSums trellis;
  float* values;

  constexpr double& Alpha(int32_t t, int32_t state) const {
    return trellis[graph.origin + int64_t{t} * graph.frame_stride + state];
  }
  constexpr double& Beta(int32_t t, int32_t state) const { return (&Alpha(t, state))[trellis.size() / 2]; }
  constexpr float& Value(int32_t t, int32_t column) const { return values[int64_t{t} * selected.num_columns + column]; }
  constexpr double Weight(int32_t t, Graphs::Arc arc) const { return double{Value(t, arc.column)} - arc.cost; }
};

constexpr Lattice LatticeOf(const Graphs& graphs, ColumnSelection selection, CuSums trellis, CuSubVector packed,
                            int32_t n) {
  return {graphs.sequences[n], selection.sequences[n], &graphs.ranges[graphs.sequences[n].first_range], trellis,
          packed.data() + selection.sequences[n].first_value};
}

// ln of the sum of exp(term(i)). Differences from the largest term are small enough for single precision.
template <typename Term>
DOPPIO_DEVICE double LogSum(int32_t begin, int32_t end, Term term) {
  double largest = kNever;
  for (int32_t i = begin; i < end; ++i) largest = std::max(largest, term(i));
  if (largest == kNever) return kNever;
  float sum = 0;
  for (int32_t i = begin; i < end; ++i) sum += std::exp(static_cast<float>(term(i) - largest));
  return largest + std::log(sum);
}

template <typename Body>
DOPPIO_DEVICE void ForStatesAt(Lanes lanes, const Lattice& lattice, int32_t t, Body body) {
  const Graphs::Range range = lattice.ranges[t];
  lanes.ForEach(range.end - range.begin, [&](int32_t i) { body(range.begin + i); });
}

DOPPIO_DEVICE void Forward(Lanes lanes, const Graphs& graphs, const Lattice& lattice) {
  ForStatesAt(lanes, lattice, 0, [&](int32_t s) { lattice.Alpha(0, s) = s == lattice.graph.start ? 0 : +kNever; });
  for (int32_t t = 0; t < lattice.selected.num_frames; ++t) {
    ForStatesAt(lanes, lattice, t + 1, [&](int32_t s) {
      lattice.Alpha(t + 1, s) = LogSum(
          graphs.states[s].first_entering, graphs.states[s + 1].first_entering,
          [&](int32_t a) { return lattice.Alpha(t, graphs.entering[a].from) + lattice.Weight(t, graphs.entering[a]); });
    });
  }
}

DOPPIO_DEVICE void Backward(Lanes lanes, const Graphs& graphs, const Lattice& lattice) {
  const int32_t frames = lattice.selected.num_frames;
  ForStatesAt(lanes, lattice, frames, [&](int32_t s) { lattice.Beta(frames, s) = -graphs.states[s].final_cost; });
  for (int32_t t = frames - 1; t >= 0; --t) {
    ForStatesAt(lanes, lattice, t, [&](int32_t s) {
      lattice.Beta(t, s) = LogSum(graphs.states[s].first_leaving, graphs.states[s + 1].first_leaving, [&](int32_t a) {
        return lattice.Beta(t + 1, graphs.leaving[a].to) + lattice.Weight(t, graphs.leaving[a]);
      });
    });
  }
}

}  // namespace

void NumeratorForwardBackward(NumeratorGraphs graphs, ColumnSelection selection, Shape largest, CuSums trellis,
                              CuSubVector packed, CuSums log_probs) {
  MapRowsInLanes({2, largest.sequences, 1}, [=] DOPPIO_DEVICE(int32_t direction, int32_t n, Lanes lanes) {
    const Lattice lattice = LatticeOf(graphs, selection, trellis, packed, n);
    if (direction == 0) return Forward(lanes, graphs, lattice);
    Backward(lanes, graphs, lattice);
    lanes.Once(
        [&] { log_probs[n] = lattice.selected.num_columns > 0 ? lattice.Beta(0, lattice.graph.start) : +kNever; });
  });
  Map(largest, [=] DOPPIO_DEVICE(int32_t t, int32_t n, int32_t column) {
    const Lattice lattice = LatticeOf(graphs, selection, trellis, packed, n);
    if (t >= lattice.selected.num_frames || column >= lattice.selected.num_columns) return;
    const Graphs::Range range = lattice.ranges[t];
    float posterior = 0;
    for (int32_t a = graphs.states[range.begin].first_leaving; a < graphs.states[range.end].first_leaving; ++a) {
      const Graphs::Arc arc = graphs.leaving[a];
      if (arc.column != column) continue;
      const double path = lattice.Alpha(t, arc.from) + lattice.Weight(t, arc) + lattice.Beta(t + 1, arc.to);
      posterior += std::exp(static_cast<float>(path - log_probs[n]));
    }
    lattice.Value(t, column) = std::isfinite(log_probs[n]) && posterior >= 1e-20F ? posterior : 0;
  });
}

}  // namespace doppio::DOPPIO_BACKEND

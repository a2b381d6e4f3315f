// Forward-backward over the supervision graphs of a whole minibatch, in the log domain.
#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/lf-mmi.h"

namespace doppio {

// States are numbered through all the sequences.
struct NumeratorGraphs {
  struct Arc {
    int32_t from;
    int32_t to;
    int32_t column;  // Among those that the sequence has selected.
    float cost;
  };
  struct State {
    int32_t first_leaving;
    int32_t first_entering;
    float final_cost;
  };
  struct Range {
    int32_t begin;
    int32_t end;
  };
  struct Sequence {
    int64_t origin;        // State s after t frames has the cell origin + t * frame_stride + s of the trellis.
    int32_t frame_stride;  // 0 if each state has only one time.
    int32_t first_range;
    int32_t start;
  };

  std::span<const Sequence> sequences;
  std::span<const Range> ranges;  // For each sequence and t up to its length: the states that a path can be in then.
  std::span<const State> states;  // And one more, which ends the arcs.
  std::span<const Arc> leaving;
  std::span<const Arc> entering;
};

// Turns the packed outputs into posteriors, and sets each sequence's log-probability. Where that is not finite the
// posteriors are 0. `largest` has the most frames and columns of any sequence, and `trellis` room for twice the cells.
void NumeratorForwardBackward(NumeratorGraphs graphs, ColumnSelection selection, Shape largest, CuSums trellis,
                              CuSubVector packed, CuSums log_probs);

}  // namespace doppio

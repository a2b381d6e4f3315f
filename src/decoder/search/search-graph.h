// A decoding graph laid out for the search: what it reads on every frame is packed together, and labels lie apart.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wfst/fst.h"

namespace doppio::decoder {

struct SearchGraph {
  struct Arc {
    int32_t next;
    int32_t column;  // Of the scores.
    float cost;
  };
  struct Labels {
    int32_t input;
    int32_t output;
  };
  struct Ranges {  // A state's arcs end where the next state's begin.
    uint32_t first_epsilon;
    uint32_t first_emitting;
  };

  // An arc with input label i > 0 is scored by column_of_label[i], such as TransitionModel::pdf_of_id(). An empty
  // graph, a label without a column and a cycle of input epsilons are Errors.
  SearchGraph(const Fst& fst, std::span<const int32_t> column_of_label);

  int32_t start;
  int32_t columns = 0;         // How many a row of scores needs.
  std::vector<Ranges> ranges;  // For each state, and one more.
  std::vector<float> final_costs;
  std::vector<Arc> arcs;
  std::vector<Labels> labels;  // For each arc.
};

}  // namespace doppio::decoder

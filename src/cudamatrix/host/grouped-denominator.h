// A denominator graph as the CPU wants it. In a chain model nearly all the arcs that enter a state have one pdf, apart
// from its self-loop. So a group of them is summed first and multiplied by its emission once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cudamatrix/lf-mmi.h"

namespace doppio::cudamatrix {

// The states are numbered anew. Both passes take them in order of their number of arcs, which makes loops predictable.
struct GroupedDenominator {
  struct Term {
    int32_t index;
    float probability;
  };

  // Arcs with one pdf and one destination. Their terms follow the previous group's, and index states.
  struct Group {
    int32_t state;
    int32_t pdf;
    int32_t num_terms;
    float initial;  // The sum of probability times the source's initial probability.
  };

  struct State {
    float initial;
    int32_t loop_pdf;
    float loop_probability;  // 0 if it has no self-loop.
  };

  // The arcs that leave a state, but for the self-loop. Their terms follow the previous fan's, and index groups.
  struct Fan {
    int32_t state;
    int32_t num_terms;
  };

  GroupedDenominator(std::span<const float> initial, std::span<const DenominatorEmission> arcs,
                     std::span<const int32_t> pdfs);

  std::vector<State> states;
  std::vector<Group> groups;  // The largest of each state in turn, which may be empty, and then the others.
  std::vector<Term> entering;
  size_t first_minor_term = 0;  // That of the first of the others.
  std::vector<Fan> fans;
  std::vector<Term> leaving;
};

}  // namespace doppio::cudamatrix

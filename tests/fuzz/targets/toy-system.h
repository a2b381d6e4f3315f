// A tiny recogniser, against which the targets use what they have read.
#pragma once

#include <string>

#include "hmm/transition-model.h"
#include "hmm/tree.h"
#include "lang/lang.h"
#include "nnet3/graph/nnet.h"

namespace doppio::testing {

struct ToySystem {
  static constexpr int32_t kFeatureDim = 3;
  static constexpr int32_t kNumPdfs = 6;

  lang::Lang lang;  // The words A and B, with a phone each.
  hmm::Tree tree;
  hmm::TransitionModel transitions;
  Fst phone_lm;
  Fst den_fst;
  Fst normalization_fst;
  Fst training_graph;  // Of "A B".
  Nnet nnet;           // It needs one frame on each side.
};

const ToySystem& Toy();

// Searches the graph with made-up scores, and makes a lattice.
void DecodeWith(const Fst& graph, const hmm::TransitionModel& transitions);

}  // namespace doppio::testing

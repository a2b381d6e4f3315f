// Supervision from alignments, lattices and transcripts, and its preparation for training.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/random.h"
#include "chain/supervision.h"
#include "hmm/transition-model.h"
#include "hmm/tree.h"
#include "wfst/lattice.h"

namespace doppio::chain {

// The phone sequences that an utterance may have, and when each phone was heard.
struct TimedPhones {
  struct Span {
    int32_t phone;
    int32_t begin;  // In input frames.
    int32_t end;
  };

  Fst phones;  // An acceptor.
  std::vector<Span> spans;
  int32_t num_frames = 0;
};

// From pairs of a phone and its number of frames.
TimedPhones TimedPhonesOf(std::span<const std::pair<int32_t, int32_t>> segments);

// The lattice has one phone on each arc, as its label. Its graph costs are kept, times lm_scale.
TimedPhones TimedPhonesOf(wfst::CompactLattice lattice, float lm_scale);

struct SupervisionOptions {
  int32_t left_tolerance = 5;
  int32_t right_tolerance = 5;
  int32_t frame_subsampling_factor = 1;
  bool convert_to_pdfs = true;
  float lm_scale = 0;
  float weight = 1;
};

// Accepts each expansion of the phone sequences in which every frame belongs to a phone that was heard near that time.
// Throws Unusable if there is none.
Supervision MakeConstrainedSupervision(const TimedPhones& timed, const hmm::Tree& tree,
                                       const hmm::TransitionModel& model, const SupervisionOptions& options);

// From a training graph over transition-ids. Throws Unusable if the utterance is too short for it.
Supervision MakeFlatStartSupervision(Fst training_graph, const hmm::TransitionModel& model, int32_t num_frames);

// Frames [begin, end) of the constrained supervision of one utterance.
Supervision CutSupervision(const Supervision& utterance, int32_t begin, int32_t end);

// Keeps the phone sequences of a constrained supervision over transition-ids, and frees their timing. The random
// numbers choose the alignment that goes with it.
Supervision MakeUnconstrained(const Supervision& constrained, const hmm::TransitionModel& model, Random random);

}  // namespace doppio::chain

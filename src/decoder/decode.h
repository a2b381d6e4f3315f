// From a finished search to what a decoder writes: the best path and a lattice.
#pragma once

#include <cstdint>
#include <optional>

#include "decoder/search/beam-search.h"
#include "hmm/transition-model.h"
#include "wfst/algorithms.h"
#include "wfst/lattice-io.h"

namespace doppio::decoder {

struct DecodeOptions {
  SearchOptions search;
  bool allow_partial = false;
  bool determinize_lattice = true;
  bool phone_determinize = true;
  bool word_determinize = true;
  bool minimize = false;
  float delta = wfst::kDefaultDelta;
  int32_t max_mem = 50'000'000;
};

struct Decoding {
  wfst::LatticePath best;    // Its acoustic cost is scaled, as in the search.
  wfst::AnyLattice lattice;  // Its acoustic costs are not. Compact unless determinize_lattice is off.
  bool reached_final_state = true;
  float lattice_beam = 0;  // What max_mem left of it.
};

// Nothing if no path is left, or if none reached a final state and that is not allowed.
std::optional<Decoding> FinishDecoding(const BeamSearch& search, const hmm::TransitionModel& model,
                                       const DecodeOptions& options, float acoustic_scale);

}  // namespace doppio::decoder

// The acoustic scale and the word penalty that give the fewest errors on the validation utterances.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fit/data/augmenter.h"
#include "recognizer/folder/model-parts.h"

namespace doppio::fit {

// They apply on top of those that a lattice was made with.
struct SearchWeights {
  float acoustic_scale = 1;
  float word_penalty = 0;
};

// Which of the two may change.
struct OpenWeights {
  bool acoustic_scale = false;
  bool word_penalty = false;
};

struct TranscribedLattice {
  wfst::CompactLattice lattice;  // Connected, and sorted so that arcs lead to higher states.
  std::vector<int32_t> words;
};

// Tries a grid. Counts are averaged with their neighbours' and a change must pay for its size, so that it does not
// follow chance.
SearchWeights ChooseWeights(std::span<const TranscribedLattice> utterances, OpenWeights open);

// Decodes some thousands of the items' words for that. Nothing if they have too few to tell.
std::optional<SearchWeights> ChooseWeights(const recognizer::ModelParts& model, std::span<const Item> items,
                                           const Augmenter& augmenter, data::IvectorLookup& ivectors, OpenWeights open);

}  // namespace doppio::fit

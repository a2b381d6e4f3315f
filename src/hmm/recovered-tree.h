// The tree of a model that was published without one, as its graph shows it.
#pragma once

#include <span>

#include "hmm/transition-model.h"
#include "wfst/arc-source.h"

namespace doppio::hmm {

// What is known of a phone, by its id.
struct PhoneKind {
  int32_t base = 0;  // The same for its forms at all places in a word.
  char place = 0;    // 'B', 'I', 'E' or 'S', or 0 outside words and where phones have no places.
};

// For HCLr or HCLG, and for a topology with one emitting state. The tree has left biphones, or triphones if those do
// not explain the graph. A context that the graph lacks gets the pdfs of the most similar ones that it has. Every
// answer is a state of the model, so transition-ids keep their meaning.
Tree RecoverTree(const wfst::ArcSource& graph, const TransitionModel& model, std::span<const PhoneKind> kinds);

}  // namespace doppio::hmm

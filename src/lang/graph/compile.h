// Graphs from transition-ids to words: one for decoding, or one per transcript for training and alignment.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hmm/transition-model.h"
#include "hmm/tree.h"
#include "wfst/algorithms.h"
#include "wfst/fst.h"
#include "wfst/symbol-table.h"

namespace doppio::lang {

struct GraphOptions {
  hmm::TransitionScales scales;
  bool reorder = true;                  // A state's self-loop comes after the transition that leaves it.
  std::vector<int32_t> disambiguation;  // The symbols among the lexicon's inputs that are not phones.
};

// The scales that such a model is usually decoded with: a self-loop scale of 1 for chain models, else 0.1.
hmm::TransitionScales DecodingScales(const hmm::TransitionModel& model);

// HCLG = add-self-loops(min(remove-disambiguation(det(H' o C o push(min(det(L o G))))))), with det in the log semiring.
// The lexicon must be the disambiguated one.
Fst MakeDecodingGraph(const Fst& lexicon, const Fst& grammar, const hmm::Tree& tree, const hmm::TransitionModel& model,
                      const GraphOptions& options);

// HCL, to be composed with a grammar during the search. It has no arcs for backing off, and no disambiguation symbols.
Fst MakeLexiconGraph(Fst lexicon, const hmm::Tree& tree, const hmm::TransitionModel& model,
                     const GraphOptions& options);

// Keeps references to the tree and the model. Its functions may be called from several threads.
class TrainingGraphCompiler {
 public:
  TrainingGraphCompiler(const Fst& lexicon, const hmm::Tree& tree, const hmm::TransitionModel& model,
                        GraphOptions options);

  // Empty if the lexicon cannot give these words.
  Fst Compile(std::span<const int32_t> words) const;

  // Names the word that the lexicon lacks, by its id if `symbols` lacks it too.
  std::string ExplainEmptyGraph(std::span<const int32_t> words, const wfst::SymbolTable& symbols) const;

 private:
  wfst::Composer lexicon_;
  std::vector<int32_t> known_words_;  // Sorted.
  const hmm::Tree& tree_;
  const hmm::TransitionModel& model_;
  GraphOptions options_;
};

}  // namespace doppio::lang

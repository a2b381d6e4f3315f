// G: a language model as a graph over words.
#pragma once

#include <cstdint>
#include <string>

#include "lang/arpa.h"
#include "wfst/fst.h"
#include "wfst/symbol-table.h"

namespace doppio::lang {

struct GrammarOptions {
  std::string begin_symbol = "<s>";
  std::string end_symbol = "</s>";
  std::string back_off_symbol = "#0";  // If empty, back-off arcs are epsilons and the two symbols above are labels.
  int32_t max_warnings = 30;
};

// A symbol table for a model that comes without one: epsilon, the symbols of the options, and then the words.
wfst::SymbolTable NumberWords(const NgramModel& model, const GrammarOptions& options);

// Each history that an n-gram continues is a state. N-grams are dropped, with a warning, if `words` lacks one of their
// words, if they run across the end of a sentence, or if their history is not listed.
Fst MakeGrammar(const NgramModel& model, const wfst::SymbolTable& words, const GrammarOptions& options = {});

}  // namespace doppio::lang

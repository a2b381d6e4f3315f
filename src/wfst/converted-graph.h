// Makes the two halves of a look-ahead graph.
#pragma once

#include "wfst/openfst-types.h"

namespace doppio::wfst {

// This renumbers the output labels.
ConvertedGraph ToLookAhead(const Fst& graph);

// For a language model whose arcs are sorted, and whose back-off arcs have no label. The type is ngram, which is half
// the size, if that can hold it, and otherwise const.
ConvertedGraph ToCompactGrammar(Fst grammar);

}  // namespace doppio::wfst

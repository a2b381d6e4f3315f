// Phones that are marked with their position in a word: AH_B begins one, AH_I is inside, AH_E ends it, and AH_S is all.
#pragma once

#include <string_view>

#include "wfst/symbol-table.h"

namespace doppio::lang {

// Whether some phone has all four forms. One name tells nothing, since phone sets such as X-SAMPA have a plain "t_S".
bool HasWordPositions(const wfst::SymbolTable& phones);

// These are for the phones of a table that has word positions.

// 'B', 'I', 'E' or 'S', or 0 for a phone that is no part of a word.
char PositionInWord(std::string_view phone);
std::string_view WithoutPosition(std::string_view phone);

// As word_boundary.txt has it: "begin", "internal", "end", "singleton" or "nonword".
std::string_view WordBoundaryName(std::string_view phone);

}  // namespace doppio::lang

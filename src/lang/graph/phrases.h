#pragma once

#include <cstdint>
#include <vector>

#include "wfst/fst.h"

namespace doppio::lang {

// A bigram of the phrases, as Vosk makes it. Half of the probability after a word goes to what follows it in the
// phrases, and half to any of their words, so the words may also come in other orders.
Fst PhraseBigram(const std::vector<std::vector<int32_t>>& phrases);

}  // namespace doppio::lang

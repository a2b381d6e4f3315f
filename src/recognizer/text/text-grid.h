#pragma once

#include "recognizer/text/passage.h"

namespace doppio::recognizer {

// Praat's long text format, for the passages of one recording. Each channel has a tier of words, and of phones if there
// are any.
std::string ToTextGrid(std::span<const Passage> passages);

}  // namespace doppio::recognizer

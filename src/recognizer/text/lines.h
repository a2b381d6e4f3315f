// The formats that have a line for each passage or word.
#pragma once

#include "recognizer/text/passage.h"

namespace doppio::recognizer {

// The id, "-N" for a channel that is named, and the words. With alternatives, a line for each, with "-1", "-2" and so
// on.
std::string ToText(const Passage& passage);

// In order of time if the passages name their channels.
std::string ToCtm(std::span<const Passage> passages, bool confidences);

std::string ToJson(const Passage& passage);
std::string PartialToJson(const Hypothesis& partial);

}  // namespace doppio::recognizer

#pragma once

#include <string>
#include <vector>

namespace doppio::recognizer {

// From a JSON array of phrases as Vosk takes it, or from the name of a file that has such an array, or a phrase on each
// line.
std::vector<std::string> ReadPhrases(const std::string& grammar);

}  // namespace doppio::recognizer

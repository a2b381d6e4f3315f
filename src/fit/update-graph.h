// New words and sentences for a model, without audio.
#pragma once

#include <string>

namespace doppio::fit {

// Each but the last names a file, or is empty.
struct GraphUpdate {
  std::string words;   // A word to a line, with its phones or without.
  std::string remove;  // A word to a line.
  std::string text;    // A sentence to a line.
  std::string lm;      // In ARPA's format.
  float specialize = 0.5F;
};

// The model may be of any kind. The destination must be new, or an earlier result.
void UpdateGraph(const GraphUpdate& update, const std::string& model, const std::string& destination);

}  // namespace doppio::fit

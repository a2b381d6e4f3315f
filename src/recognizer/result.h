#pragma once

#include <string>
#include <vector>

namespace doppio::recognizer {

struct Word {
  std::string text;
  double begin = 0;  // In seconds from the start of the stream. Both are 0 unless the model knows times.
  double end = 0;
};

struct Result {
  std::vector<Word> words;

  // With a space between words.
  std::string Text() const {
    std::string text;
    for (const Word& word : words) text += (text.empty() ? "" : " ") + word.text;
    return text;
  }
};

}  // namespace doppio::recognizer

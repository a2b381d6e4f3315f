#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace doppio::recognizer {

struct Word {
  std::string text;
  double begin = 0;  // In seconds from the start of the audio. Both are 0 unless the model knows times.
  double end = 0;
  float confidence = 1;  // The share of the lattice's probability that has this word in this place.
};

struct Hypothesis {
  std::vector<Word> words;
  double cost = 0;  // Minus the logarithm of a score. Only differences mean anything.

  // With a space between words.
  std::string Text() const;
};

// The words with the fewest expected errors, and the cost of the best path.
struct Result : Hypothesis {
  std::vector<Hypothesis> alternatives;  // The best paths in order, if they were asked for. Their confidences are 1.

  // With a speaker model and half a second of words: a vector to compare by its cosine, and the frames it is made from.
  std::vector<float> speaker;
  int64_t speaker_frames = 0;
};

// Consecutive sentences as one result, with up to `alternatives` of the best combinations of theirs.
Result JoinSentences(const std::vector<Result>& sentences, int alternatives = 0);

}  // namespace doppio::recognizer

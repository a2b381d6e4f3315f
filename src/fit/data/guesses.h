// Pronunciations for the words of the transcripts that the lexicon lacks.
#pragma once

#include <string>
#include <string_view>

#include "fit/data/word-counts.h"
#include "lang/lexicon.h"

namespace doppio::fit {

struct Guesses {
  static constexpr std::string_view kHeading = ";;; nnet3-fit guessed these pronunciations from the lexicon's.\n";

  lang::Lexicon entries;
  int64_t num_words = 0;
  double phone_error = 0;  // The share that it got wrong in words of the lexicon that it had not seen.

  // A lexicon, under the heading.
  std::string ToText(std::string_view heading = kHeading) const;
};

// There are none if the lexicon is too small or too irregular to learn from, which the held-out words show. A
// word gets up to `most_each`.
Guesses GuessMissingWords(const lang::Lexicon& lexicon, const WordCounts& words, size_t most_each = 1);

}  // namespace doppio::fit

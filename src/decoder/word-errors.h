// Word error rates.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace doppio::decoder {

struct WordErrors {
  int64_t insertions = 0;
  int64_t deletions = 0;
  int64_t substitutions = 0;

  int64_t Total() const { return insertions + deletions + substitutions; }
  bool operator==(const WordErrors&) const = default;
};

// The fewest edits that turn the reference into the hypothesis. Ties fall as in Kaldi: an insertion before a deletion
// before a substitution. The time follows the length plus the square of the number of edits.
WordErrors CountWordErrors(std::span<const std::string> reference, std::span<const std::string> hypothesis);

struct ErrorRate {
  WordErrors errors;
  int64_t words = 0;
  int64_t sentences = 0;
  int64_t wrong_sentences = 0;
  int64_t absent_sentences = 0;  // References that had no hypothesis; the caller counts these.

  void Add(std::span<const std::string> reference, std::span<const std::string> hypothesis);

  // The three lines of compute-wer.
  std::string Report() const;
};

}  // namespace doppio::decoder

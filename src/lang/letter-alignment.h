// Which phones each letter of a word stands for, learned from a lexicon alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace doppio::lang {

// Letters and phones are small numbers.
struct SpeltWord {
  std::vector<int32_t> letters;
  std::vector<int32_t> phones;
};

// For each word, how many phones each of its letters has; nothing for one that has too many to align. A letter has up
// to two, or up to four in a word that needs that, as a syllabic script's do.
std::vector<std::vector<int32_t>> AlignLetters(std::span<const SpeltWord> words);

}  // namespace doppio::lang

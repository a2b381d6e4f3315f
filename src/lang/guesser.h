// Pronunciations for the words that a lexicon lacks, from a joint-sequence model of those that it has (Bisani and Ney,
// 2008). A word is a sequence of units, each a letter with its phones, and a Kneser-Ney n-gram model scores those.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lang/lexicon.h"

namespace doppio::lang {

class Guesser {
 public:
  // Case does not matter, and tags such as <unk> are passed over. The same lexicon always gives the same guesses.
  explicit Guesser(const Lexicon& lexicon);

  // Empty for a tag, or a word with a digit or with a letter that the lexicon never has. An unknown accent or mark of
  // punctuation is left out.
  std::vector<std::string> Guess(std::string_view word) const;

  // That guess, and then its rivals that are at least a tenth as likely, up to `most` in all.
  std::vector<std::vector<std::string>> GuessSeveral(std::string_view word, size_t most) const;

 private:
  struct Reading {
    std::vector<std::string> phones;
    double probability;  // Up to a factor that a search's readings share.
  };
  struct Node {
    int32_t shorter = 0;  // The n-gram without its oldest unit. Node 0 is the empty one.
    int32_t order = 0;
    int32_t count = 0;   // As Kneser-Ney counts it.
    int32_t total = 0;   // Of the n-grams that continue this one.
    float reserved = 0;  // What their discounts add up to.
  };
  struct Scored {
    double probability;
    int32_t history;  // The longest n-gram that the units now end in.
  };

  static uint64_t KeyOf(int32_t history, int32_t unit) {
    return uint64_t{static_cast<uint32_t>(history)} << 32U | static_cast<uint32_t>(unit);
  }
  static double DiscountOf(int32_t count);
  int32_t Count(int32_t history, int32_t unit);
  Scored Score(int32_t history, int32_t unit) const;
  std::vector<int32_t> KnownLetters(std::string_view word) const;

  // The likeliest first. `merges` drops a path that another beats with the same history, which loses rivals.
  std::vector<Reading> Search(std::string_view word, bool merges) const;

  std::map<char32_t, int32_t> letters_;
  std::vector<std::vector<int32_t>> units_of_letter_;
  std::vector<std::vector<std::string>> phones_of_unit_;  // Unit 0 stands at both ends of a word.
  std::vector<Node> nodes_;
  std::unordered_map<uint64_t, int32_t> longer_;
  int32_t start_ = 0;
};

}  // namespace doppio::lang

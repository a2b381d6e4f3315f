// From text as people write it to the words that were spoken.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lang/word-index.h"

namespace doppio::lang {

// Such as <noise>, [unk] or {laugh}.
bool IsTag(std::string_view word);

struct WrittenWord {
  std::string text;
  bool begins_sentence = false;  // A capital then says nothing about the word.
};

// The words in normal form and without punctuation, from the pieces between spaces. Tags stay whole. So do apostrophes,
// which become straight, hyphens and stops inside a word, and signs that are read aloud. Whatever the vocabulary has is
// a word too, such as "a.m.", and a compound that it lacks is split if it has the parts.
std::vector<WrittenWord> FindWords(std::span<const std::string> pieces, const WordIndex& vocabulary = {});

// For counting errors: the same, with case folded.
std::vector<std::string> ComparableWords(std::span<const std::string> pieces);

}  // namespace doppio::lang

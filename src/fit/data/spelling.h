// One way to write each word, for transcripts, a lexicon and a language model that may each have their own.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "data/data-dir.h"
#include "lang/lexicon.h"
#include "lang/written-text.h"

namespace doppio::fit {

// A word's letters, in lower case. A tag such as <noise> or [laugh] is one unit. With `exact`, only ASCII loses its
// case.
std::vector<std::string> Spell(std::string_view word, bool exact = false);

// A word takes the case that it usually has in the transcripts, or that most of their words have. Words that the
// lexicon tells apart by case, such as "US" and "us", stay apart.
class Spelling {
 public:
  // It rewrites the lexicon's words, and the transcripts as the words that were spoken. With `by_lexicon`, its
  // words stay as they are, and the others follow their style.
  Spelling(lang::Lexicon& lexicon, std::span<data::DataDir* const> data, bool by_lexicon = false);

  // For a word of the language model or of an option.
  std::string Of(const std::string& word) const;

 private:
  enum class Style { kLower, kUpper, kMixed };
  struct Uses {
    int64_t inside = 0;
    int64_t first = 0;  // In a sentence.
  };
  using Forms = std::map<std::string, Uses>;

  void FindStyle(const std::map<std::string, Uses>& uses);
  std::string Styled(const std::string& word, bool has_case) const;
  std::string Usual(const Forms& forms) const;
  int32_t Add(const std::string& word);

  Style style_ = Style::kMixed;
  bool mostly_lower_ = false;
  lang::WordIndex index_;
  std::vector<std::string> names_;  // By the ids of the index.
};

}  // namespace doppio::fit

// Pronunciation lexicons: one "word phone phone ..." to a line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace doppio::lang {

struct Pronunciation {
  std::string word;
  std::vector<std::string> phones;
  float probability = 1;
};

using Lexicon = std::vector<Pronunciation>;

struct LexiconOptions {
  bool with_probabilities = false;  // Whether every line must have one.
  bool exact = false;               // If not, the text is put in normal form.
};

// A probability may follow the word, as in Kaldi's lexiconp.txt. The Montreal Forced Aligner's three numbers about
// silence after that, and its entry for a pause, are passed over. The CMU dictionary's ways are understood too:
// "word(2)" is another pronunciation of "word", and ";;;" or a lone "#" begins a comment, unless that stands first and
// only phones follow it.
Lexicon ReadLexicon(const std::string& rxfilename, LexiconOptions options = {});

// "word" for "word(2)".
std::string_view WithoutVariantNumber(std::string_view word);

// Whether words.txt has this symbol for a purpose of its own.
bool IsReservedWord(std::string_view word);

// It is an Error if it has no phones, or uses a name that the symbol tables reserve.
void CheckPronunciation(const Pronunciation& pronunciation);

}  // namespace doppio::lang

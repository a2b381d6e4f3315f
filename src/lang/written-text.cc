#include "lang/written-text.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/unicode.h"

namespace doppio::lang {
namespace {

using namespace std::string_view_literals;

bool IsOneOf(char32_t code, std::u32string_view set) { return set.find(code) != std::u32string_view::npos; }
bool IsApostrophe(char32_t code) { return IsOneOf(code, U"'\u2018\u2019`\u00B4\u02BC"); }
bool EndsSentence(char32_t code) {
  return IsOneOf(code, U".!?:\u2026\u3002\uFF01\uFF1F\u00BF\u00A1\"\u201C\u201E\u00AB");
}

// Unicode calls the first punctuation, and the second symbols. A bar is often typed for the Indic full stop.
bool IsSpoken(char32_t code) {
  if (IsOneOf(code, U"#%&@\u00A7\u00B0\u2030")) return true;
  return !IsOneOf(code, U"|~^<>\uFF5C\uFF5E") && !IsPunctuation(code) && !IsApostrophe(code);
}

// The Arabic stroke that stretches a word, and the Armenian marks that stand inside one.
bool IsOrnament(char32_t code) { return IsOneOf(code, U"\u0640\u055B\u055C\u055E"); }

// With the middle dot of Catalan and the geresh and gershayim of Hebrew.
bool JoinsParts(char32_t before, char32_t code, char32_t after) {
  if (!IsLetterOrDigit(before) || !IsLetterOrDigit(after)) return false;
  if (IsDecimalDigit(before) && IsDecimalDigit(after) && IsOneOf(code, U",:/")) return true;
  return IsOneOf(code, U"-\u2010\u2011._\u00B7\u05F3\u05F4");
}

// Such a piece is a word whatever the vocabulary says, and nearly every piece of an English corpus is one.
bool HasOnlyAsciiLetters(std::string_view piece) {
  return std::all_of(piece.begin(), piece.end(), [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; });
}

// The length of the tag that the text begins with, or 0.
size_t TagLength(std::string_view text) {
  constexpr size_t kLongest = 60;
  const size_t kind = "<[{"sv.find(text[0]);
  if (kind == std::string_view::npos || text.size() < 3 || text[1] == ' ') return 0;
  const size_t end = text.substr(0, kLongest).find(">]}"[kind]);
  return end != std::string_view::npos && end > 1 ? end + 1 : 0;
}

class WordFinder {
 public:
  WordFinder(std::string text, const WordIndex& vocabulary) : text_(std::move(text)), vocabulary_(vocabulary) {}

  std::vector<WrittenWord> Run() && {
    for (std::string_view rest = Trim(text_); !rest.empty(); rest = Trim(rest)) {
      const std::string_view piece = rest.substr(0, rest.find(' '));
      if (HasOnlyAsciiLetters(piece) || IsKnown(piece)) {
        Add(std::string(piece));
        rest.remove_prefix(piece.size());
      } else {
        TakePiece(rest);
      }
    }
    return std::move(words_);
  }

 private:
  // A lexicon may have "," for dictation, but in a sentence that is punctuation.
  bool IsKnown(std::string_view word) const { return vocabulary_.Find(word) && !TrimPunctuation(word).empty(); }

  void Add(std::string word) {
    const bool tag = IsTag(word);
    words_.push_back({std::move(word), begins_sentence_});
    begins_sentence_ &= tag;
  }

  // Up to the next space outside a tag.
  void TakePiece(std::string_view& rest) {
    std::string word;
    for (char32_t before = ' '; !rest.empty() && rest[0] != ' ';) {
      if (const size_t length = TagLength(rest); length > 0) {
        EndWord(word, rest);
        std::string tag(rest.substr(0, length));
        std::replace(tag.begin(), tag.end(), ' ', '_');
        Add(std::move(tag));
        rest.remove_prefix(length);
        continue;
      }
      if (!word.empty() && rest.size() >= 3 && rest[0] == '(' && IsDigit(rest[1]) && rest[2] == ')') {
        rest.remove_prefix(3);  // The number of a pronunciation, as in "the(2)".
        continue;
      }
      const std::string_view from = rest;
      const char32_t code = TakeCharacter(rest);
      if (IsOrnament(code)) continue;
      if (code == U'\u2018' && word.empty()) quoted_ = true;
      std::string_view ahead = rest;
      const char32_t after = ahead.empty() ? ' ' : TakeCharacter(ahead);
      if (IsApostrophe(code) && (IsLetterOrDigit(before) || IsLetterOrDigit(after))) {
        word += '\'';
      } else if (JoinsParts(before, code, after) && IsOneOf(code, U"\u2010\u2011")) {
        word += '-';
      } else if (IsSpoken(code) || JoinsParts(before, code, after)) {
        word += from.substr(0, from.size() - rest.size());
      } else {
        EndWord(word, from);
        begins_sentence_ |= EndsSentence(code);
        quoted_ &= !IsApostrophe(code) || code == U'\u2018';
      }
      before = code;
    }
    EndWord(word, rest);
  }

  // Whether a later word ends in what could close a quotation. Each stretch of the text is searched once.
  bool QuotationCloses(std::string_view rest) {
    for (char32_t before = ' '; !rest.empty() && may_close_;) {
      const char32_t code = TakeCharacter(rest);
      std::string_view ahead = rest;
      if (IsApostrophe(code) && before != ' ' && (ahead.empty() || !IsLetterOrDigit(TakeCharacter(ahead)))) return true;
      before = code;
    }
    return may_close_ = false;
  }

  // An apostrophe at an end is the word's own, as in "dogs'", unless it is one of a pair of quotes.
  void DropQuotes(std::string& word, std::string_view rest) {
    if (word.starts_with('\'') && !IsKnown(word) && (quoted_ || word.ends_with('\'') || QuotationCloses(rest))) {
      quoted_ = true;
      word.erase(0, 1);
    }
    if (!quoted_ || !word.ends_with('\'')) return;
    word.pop_back();
    quoted_ = false;
  }

  void EndWord(std::string& letters, std::string_view rest) {
    std::string word = std::exchange(letters, "");
    if (word.empty()) return;
    DropQuotes(word, rest);
    if (word.find_first_not_of('\'') == std::string::npos) return;
    if (rest.starts_with('.') && !IsKnown(word) && IsKnown(word + ".")) word += '.';
    if (!IsKnown(word) && IsKnown(TrimPunctuation(word))) word = std::string(TrimPunctuation(word));
    if (IsKnown(word)) return Add(std::move(word));
    if (const size_t at = word.find('\''); at != std::string::npos) {
      for (const size_t cut : {at + 1, at}) {  // As in "l' homme" and "dog 's".
        if (!IsKnown(word.substr(0, cut)) || !IsKnown(word.substr(cut))) continue;
        Add(word.substr(0, cut));
        return Add(word.substr(cut));
      }
    }
    for (const char separator : {'-', '.'}) {
      const std::vector<std::string_view> parts = Split(word, separator);
      if (!std::all_of(parts.begin(), parts.end(), [&](std::string_view part) { return IsKnown(part); })) continue;
      for (const std::string_view part : parts) Add(std::string(part));
      return;
    }
    Add(std::move(word));
  }

  std::string text_;
  const WordIndex& vocabulary_;
  std::vector<WrittenWord> words_;
  bool begins_sentence_ = true;
  bool quoted_ = false;
  bool may_close_ = true;
};

}  // namespace

bool IsTag(std::string_view word) {
  return word.size() > 2 && ((word[0] == '<' && word.back() == '>') || (word[0] == '[' && word.back() == ']') ||
                             (word[0] == '{' && word.back() == '}'));
}

std::vector<WrittenWord> FindWords(std::span<const std::string> pieces, const WordIndex& vocabulary) {
  return WordFinder(NormalForm(Join(pieces, " ")), vocabulary).Run();
}

std::vector<std::string> ComparableWords(std::span<const std::string> pieces) {
  std::vector<std::string> words;
  for (const WrittenWord& word : FindWords(pieces)) words.push_back(FoldCase(word.text));
  return words;
}

}  // namespace doppio::lang

#include "lang/lexicon.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

namespace doppio::lang {
namespace {

constexpr std::string_view kGiveFlag =
    "for a lexicon with probabilities, give prepare-lang --with-probabilities, or nnet3-fit a file named lexiconp.txt";

std::string_view WithoutVariantNumber(std::string_view word) {
  const size_t open = word.rfind('(');
  if (open == 0 || open == std::string_view::npos || !word.ends_with(')')) return word;
  const std::string_view number = word.substr(open + 1, word.size() - open - 2);
  return !number.empty() && std::all_of(number.begin(), number.end(), IsDigit) ? word.substr(0, open) : word;
}

// What would make the line's fields differ from those that a reader sees.
void CheckSeparators(std::string_view line) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 2> kSpaces{
      {{"\xC2\xA0", "a no-break space (U+00A0)"}, {"\xE3\x80\x80", "an ideographic space (U+3000)"}}};
  for (const auto& [space, name] : kSpaces) {
    if (const size_t place = line.find(space); place != std::string_view::npos) {
      Fail("there is {} after '{}'; use a plain one", name, Printable(line.substr(0, place)));
    }
  }
  if (std::any_of(line.begin(), line.end(), [](unsigned char c) { return c < ' ' && !IsSpace(c); })) {
    Fail("there is a control character in '{}'", Printable(line));
  }
  const std::vector<std::string_view> columns = Split(line.substr(0, line.find("# ")), '\t');
  if (columns.size() != 2 || SplitWords(columns[1]).size() < 2) return;
  if (const auto words = SplitWords(columns[0]); words.size() > 1 && !ParseNumber<float>(words[1])) {
    Fail("the word '{}' before the tab has a space in it; join its parts, as with '_'", Printable(columns[0]));
  }
}

// With a point or a comma; a whole number may be a phone.
bool IsDecimal(std::string field) {
  std::replace(field.begin(), field.end(), ',', '.');
  return field.find('.') != std::string::npos && ParseNumber<float>(field);
}

Pronunciation ParseLine(std::string_view line, bool with_probability) {
  CheckSeparators(line);
  auto fields = SplitWords(line);
  fields.erase(std::find(fields.begin() + 1, fields.end(), "#"), fields.end());
  Pronunciation result{std::string(WithoutVariantNumber(fields[0]))};
  if (with_probability) {
    const auto number = fields.size() > 1 ? ParseNumber<float>(fields[1]) : std::nullopt;
    if (!number || !(*number > 0 && *number <= 1)) {
      Fail("expected a probability above 0 and at most 1 after the word, found '{}'", Printable(line));
    }
    result.probability = *number;
  }
  result.phones.assign(fields.begin() + (with_probability ? 2 : 1), fields.end());
  if (!result.phones.empty() && IsDecimal(result.phones[0])) {
    Fail("'{}' is a number, not a phone; {}", Printable(result.phones[0]),
         with_probability ? "leave out the columns of silence probabilities" : kGiveFlag);
  }
  return result;
}

// "# HH AE SH" is an entry if other words have all of those phones, and otherwise a comment.
void AddHashEntries(const std::vector<std::string>& lines, bool with_probabilities, Lexicon& lexicon) {
  if (lines.empty()) return;
  std::set<std::string, std::less<>> phones;
  for (const Pronunciation& entry : lexicon) phones.insert(entry.phones.begin(), entry.phones.end());
  for (const std::string& line : lines) {
    const auto fields = SplitWords(line);
    const auto is_phone = [&](std::string_view field) { return phones.contains(field); };
    const int first = with_probabilities ? 2 : 1;
    if (std::ssize(fields) > first && std::all_of(fields.begin() + first, fields.end(), is_phone)) {
      lexicon.push_back(ParseLine(line, with_probabilities));
    }
  }
}

// For slips that leave each line valid, and show only in that all lines have them.
void CheckLayout(const Lexicon& lexicon, bool with_probabilities) {
  const auto all = [&](auto holds) { return std::all_of(lexicon.begin(), lexicon.end(), holds); };
  if (!with_probabilities && all([](const auto& entry) { return entry.phones.size() > 1 && entry.phones[0] == "1"; })) {
    Fail("every word is followed by the number 1, which is no phone; {}", kGiveFlag);
  }
  if (all([](const auto& entry) { return entry.word.find_first_of(",;", 1) != std::string::npos; }) ||
      all([](const auto& entry) { return entry.phones.back().ends_with('"'); })) {
    Fail("this seems to be CSV, as in '{} {}'; separate fields with spaces or tabs, and leave the quotes out",
         Printable(lexicon[0].word), Printable(Join(lexicon[0].phones, " ")));
  }
}

}  // namespace

bool IsReservedWord(std::string_view word) {
  return word == "<eps>" || word == "<s>" || word == "</s>" || word == "#0";
}

void CheckPronunciation(const Pronunciation& pronunciation) {
  const std::string& word = pronunciation.word;
  if (IsReservedWord(word)) Fail("'{}' is reserved and cannot be a word of the lexicon", word);
  if (pronunciation.phones.empty()) Fail("the word '{}' has no phones", Printable(word));
  for (const std::string& phone : pronunciation.phones) {
    if (phone == "<eps>" || phone.starts_with('#')) {
      Fail("the word '{}' has the phone '{}', but such names are reserved", Printable(word), Printable(phone));
    }
  }
}

Lexicon ReadLexicon(const std::string& rxfilename, bool with_probabilities) {
  Lexicon lexicon;
  std::vector<std::string> hash_lines;
  ForEachLine(rxfilename, [&](std::string_view line) {
    if (line.starts_with(";;;")) return;
    if (line == "#" || (line.starts_with('#') && IsSpace(line[1]))) return hash_lines.push_back(std::string(line));
    CheckPronunciation(lexicon.emplace_back(ParseLine(line, with_probabilities)));
  });
  if (lexicon.empty()) Fail("{}: the lexicon is empty", rxfilename);
  WithContext(rxfilename, [&] {
    CheckLayout(lexicon, with_probabilities);
    AddHashEntries(hash_lines, with_probabilities, lexicon);
  });
  return lexicon;
}

}  // namespace doppio::lang

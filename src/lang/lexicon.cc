#include "lang/lexicon.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "io/gzip.h"

namespace doppio::lang {
namespace {

// What would make the line's fields differ from those that a reader sees.
void CheckSeparators(std::string_view line) {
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

// The numbers after the word count as phones for now.
Pronunciation ParseLine(std::string_view line) {
  CheckSeparators(line);
  auto fields = SplitWords(line);
  fields.erase(std::find(fields.begin() + 1, fields.end(), "#"), fields.end());
  return {std::string(WithoutVariantNumber(fields[0])), {fields.begin() + 1, fields.end()}};
}

// How many fields after the word are surely no phones: a probability, or that and three numbers about silence.
size_t CountNumbers(const Pronunciation& entry) {
  const std::vector<std::string>& fields = entry.phones;
  const auto is_number = [](const std::string& field) { return ParseNumber<float>(field) || IsDecimal(field); };
  if (fields.size() >= 4 && std::all_of(fields.begin(), fields.begin() + 4, is_number) &&
      std::any_of(fields.begin(), fields.begin() + 4, IsDecimal)) {
    return 4;
  }
  return !fields.empty() && IsDecimal(fields[0]) ? 1 : 0;
}

// In a lexicon that has probabilities, a line may lack one unless all must have it.
void TakeProbability(Pronunciation& entry, bool required) {
  std::vector<std::string>& fields = entry.phones;
  const size_t count = std::max<size_t>(CountNumbers(entry), !fields.empty() && fields[0] == "1" ? 1 : 0);
  if (count == 0 && !required) return;
  const std::optional<float> number = fields.empty() ? std::nullopt : ParseNumber<float>(fields[0]);
  if (!number || !(*number > 0 && *number <= 1)) {
    Fail("expected a probability above 0 and at most 1 after the word, found '{} {}'", Printable(entry.word),
         Printable(Join(fields, " ")));
  }
  entry.probability = *number;
  fields.erase(fields.begin(), fields.begin() + static_cast<ptrdiff_t>(std::max<size_t>(count, 1)));
  if (!fields.empty() && IsDecimal(fields[0]))
    Fail("'{}' is a number, not a phone; a word may have one number after it, or four", Printable(fields[0]));
}

// "# HH AE SH" is an entry if other words have all of those phones, and otherwise a comment.
void AddHashEntries(const std::vector<std::string>& lines, bool weighted, Lexicon& lexicon) {
  if (lines.empty()) return;
  std::set<std::string, std::less<>> phones;
  for (const Pronunciation& entry : lexicon) phones.insert(entry.phones.begin(), entry.phones.end());
  for (const std::string& line : lines) {
    Pronunciation entry;
    try {
      entry = ParseLine(line);
      if (weighted) TakeProbability(entry, false);
    } catch (const Error&) {
      continue;
    }
    const auto is_phone = [&](const std::string& field) { return phones.contains(field); };
    if (!entry.phones.empty() && std::all_of(entry.phones.begin(), entry.phones.end(), is_phone))
      lexicon.push_back(std::move(entry));
  }
}

// For slips that leave each line valid, and show only in that all lines have them.
void CheckLayout(const Lexicon& lexicon) {
  const auto all = [&](auto holds) { return std::all_of(lexicon.begin(), lexicon.end(), holds); };
  if (all([](const auto& entry) { return entry.word.find_first_of(",;", 1) != std::string::npos; }) ||
      all([](const auto& entry) { return entry.phones.back().ends_with('"'); })) {
    Fail("this seems to be CSV, as in '{} {}'; separate fields with spaces or tabs, and leave the quotes out",
         Printable(lexicon[0].word), Printable(Join(lexicon[0].phones, " ")));
  }
}

}  // namespace

std::string_view WithoutVariantNumber(std::string_view word) {
  const size_t open = word.rfind('(');
  if (open == 0 || open == std::string_view::npos || !word.ends_with(')')) return word;
  const std::string_view number = word.substr(open + 1, word.size() - open - 2);
  return !number.empty() && std::all_of(number.begin(), number.end(), IsDigit) ? word.substr(0, open) : word;
}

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

Lexicon ReadLexicon(const std::string& rxfilename, LexiconOptions options) {
  Lexicon lexicon;
  std::vector<int64_t> line_numbers;
  std::vector<std::string> hash_lines;
  ByteReader bytes = io::OpenPlainOrGzipped(rxfilename);
  for (std::string line; bytes.ReadNonBlankLine(line);) {
    if (!options.exact) line = std::string(Trim(NormalForm(line)));
    if (line.empty() || line.starts_with(";;;")) continue;
    if (line == "#" || (line.starts_with('#') && IsSpace(line[1]))) {
      hash_lines.push_back(line);
      continue;
    }
    lexicon.push_back(WithContext(bytes.LineLocation(), [&] { return ParseLine(line); }));
    line_numbers.push_back(bytes.line_number());
  }
  bytes.Close();

  const auto has = [&](auto test) { return std::any_of(lexicon.begin(), lexicon.end(), test); };
  const bool of_aligner = has([](const Pronunciation& entry) { return CountNumbers(entry) == 4; });
  const bool weighted =
      options.with_probabilities || has([](const Pronunciation& entry) { return CountNumbers(entry) > 0; }) ||
      !has([](const Pronunciation& entry) { return entry.phones.size() < 2 || entry.phones[0] != "1"; });
  const auto is_pause = [](const Pronunciation& entry) {
    return entry.word == "<eps>" && !entry.phones.empty() && entry.phones.back() == "sil";
  };
  for (size_t i = 0; i < lexicon.size(); ++i) {
    try {
      if (is_pause(lexicon[i])) continue;
      if (weighted) TakeProbability(lexicon[i], options.with_probabilities && !of_aligner);
      CheckPronunciation(lexicon[i]);
    } catch (...) {
      RethrowWithContext(fmt::format("{}:{}", bytes.name(), line_numbers[i]));
    }
  }
  std::erase_if(lexicon, is_pause);
  if (lexicon.empty()) Fail("{}: the lexicon is empty", rxfilename);
  WithContext(rxfilename, [&] {
    CheckLayout(lexicon);
    AddHashEntries(hash_lines, weighted, lexicon);
  });
  return lexicon;
}

}  // namespace doppio::lang

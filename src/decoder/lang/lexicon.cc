#include "decoder/lang/lexicon.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

namespace doppio {
namespace {

std::string_view WithoutVariantNumber(std::string_view word) {
  const size_t open = word.rfind('(');
  if (open == 0 || open == std::string_view::npos || !word.ends_with(')')) return word;
  const std::string_view number = word.substr(open + 1, word.size() - open - 2);
  return !number.empty() && std::all_of(number.begin(), number.end(), IsDigit) ? word.substr(0, open) : word;
}

Pronunciation ParseLine(std::string_view line, bool with_probability) {
  if (const size_t place = line.find("\xC2\xA0"); place != std::string_view::npos) {
    Fail("there is a no-break space (U+00A0) after '{}'; use a plain one", Printable(line.substr(0, place)));
  }
  if (std::any_of(line.begin(), line.end(), [](unsigned char c) { return c < ' ' && !IsSpace(c); })) {
    Fail("there is a control character in '{}'", Printable(line));
  }
  auto fields = SplitWords(line);
  fields.erase(std::find(fields.begin() + 1, fields.end(), "#"), fields.end());
  Pronunciation result{std::string(WithoutVariantNumber(fields[0]))};
  const auto number = fields.size() > 1 ? ParseNumber<float>(fields[1]) : std::nullopt;
  if (with_probability) {
    if (!number || !(*number > 0 && *number <= 1)) {
      Fail("expected a probability above 0 and at most 1 after the word, found '{}'", Printable(line));
    }
    result.probability = *number;
  } else if (number && fields[1].find('.') != std::string_view::npos) {
    Fail("'{}' is a number, not a phone; give --with-probabilities for such a lexicon", Printable(fields[1]));
  }
  result.phones.assign(fields.begin() + (with_probability ? 2 : 1), fields.end());
  return result;
}

}  // namespace

void CheckPronunciation(const Pronunciation& pronunciation) {
  const std::string& word = pronunciation.word;
  if (word == "<eps>" || word == "<s>" || word == "</s>" || word == "#0") {
    Fail("'{}' is reserved and cannot be a word of the lexicon", word);
  }
  if (pronunciation.phones.empty()) Fail("the word '{}' has no phones", Printable(word));
  for (const std::string& phone : pronunciation.phones) {
    if (phone == "<eps>" || phone.starts_with('#')) {
      Fail("the word '{}' has the phone '{}', but such names are reserved", Printable(word), Printable(phone));
    }
  }
}

Lexicon ReadLexicon(const std::string& rxfilename, bool with_probabilities) {
  Lexicon lexicon;
  ForEachLine(rxfilename, [&](std::string_view line) {
    if (line.starts_with(";;;")) return;
    CheckPronunciation(lexicon.emplace_back(ParseLine(line, with_probabilities)));
  });
  if (lexicon.empty()) Fail("{}: the lexicon is empty", rxfilename);
  return lexicon;
}

}  // namespace doppio

#include "base/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace doppio {
namespace {

bool IsAscii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
}

const utf8proc_property_t& PropertiesOf(char32_t code) { return *utf8proc_get_property(static_cast<int32_t>(code)); }

bool IsIn(char32_t code, utf8proc_category_t first, utf8proc_category_t last) {
  return PropertiesOf(code).category >= first && PropertiesOf(code).category <= last;
}

bool IsAnySpace(char32_t code) {
  return IsSpace(static_cast<int>(code)) || code == 0x85 || IsIn(code, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

// Thai, Lao, Burmese, Khmer, Japanese and Chinese, whose writers may part words with a space of no width.
bool IsUnspaced(char32_t code) {
  return (code >= 0xE00 && code < 0xF00) || (code >= 0x1000 && code < 0x10A0) || (code >= 0x1780 && code < 0x1800) ||
         (code >= 0x3040 && code < 0xA000);
}

std::string Mapped(std::string_view text, int options) {
  uint8_t* mapped = nullptr;
  const utf8proc_ssize_t length = utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &mapped,
                                               static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(mapped, std::free);
  return length >= 0 ? std::string(mapped, mapped + length) : std::string(text);
}

// The change gets each character and its neighbours, and returns 0 to drop it.
template <typename Change>
std::string Changed(std::string_view text, Change change) {
  std::string result;
  for (char32_t before = 0; !text.empty();) {
    const std::string_view rest = text;
    const char32_t code = TakeCharacter(text);
    std::string_view ahead = text;
    const char32_t changed = change(before, code, ahead.empty() ? 0 : TakeCharacter(ahead));
    before = code;
    std::array<uint8_t, 4> bytes{};
    if (changed == code) {
      result += rest.substr(0, rest.size() - text.size());
    } else if (changed != 0) {
      result.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(static_cast<int32_t>(changed), bytes.data()));
    }
  }
  return result;
}

}  // namespace

char32_t TakeCharacter(std::string_view& text) {
  int32_t code = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : U'\u01BB';  // A letter without case.
}

bool IsLetterOrDigit(char32_t code) { return IsIn(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NO); }
bool IsDecimalDigit(char32_t code) { return IsIn(code, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_ND); }

bool IsPunctuation(char32_t code) {
  return IsIn(code, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) ||
         IsIn(code, UTF8PROC_CATEGORY_SO, UTF8PROC_CATEGORY_SO);
}

int DisplayWidth(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += utf8proc_charwidth(static_cast<int32_t>(TakeCharacter(text)));
  return width;
}

std::string NormalForm(std::string_view text) {
  if (IsAscii(text)) return std::string(text);
  const auto joins = [](char32_t code) { return code >= 0x600 && code < 0x1900 && IsLetterOrDigit(code); };
  const std::string visible = Changed(text, [&](char32_t before, char32_t code, char32_t after) -> char32_t {
    if (code < 0x80) return code;
    if (IsAnySpace(code) || (code == 0x200B && IsUnspaced(before) && IsUnspaced(after))) return ' ';
    if ((code == 0x200C || code == 0x200D) && joins(before) && joins(after)) return code;
    return PropertiesOf(code).ignorable || IsIn(code, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CF) ? 0 : code;
  });
  return Mapped(visible, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string Decomposed(std::string_view text) { return Mapped(text, UTF8PROC_STABLE | UTF8PROC_DECOMPOSE); }

std::string LowerCase(std::string_view text) {
  return Changed(text, [](char32_t before, char32_t code, char32_t after) -> char32_t {
    if (code == U'\u03A3' && IsLetterOrDigit(before) && !IsLetterOrDigit(after)) return U'\u03C2';  // Final sigma
    return utf8proc_tolower(static_cast<int32_t>(code));
  });
}

std::string UpperCase(std::string_view text) {
  return Changed(text, [](char32_t, char32_t code, char32_t) -> char32_t {
    return code == U'\u00DF' ? code : utf8proc_toupper(static_cast<int32_t>(code));
  });
}

// Unicode's own folding would make one word of the German "Masse" and its namesake with a sharp s.
std::string FoldCase(std::string_view word) {
  if (IsAscii(word)) return ToLower(word);
  const std::string straight = Changed(word, [](char32_t, char32_t code, char32_t) -> char32_t {
    if (code == U'\u2018' || code == U'\u2019' || code == U'\u02BB' || code == U'\u02BC' || code == U'\u00B4')
      return '\'';
    return code == U'\u2010' || code == U'\u2011' ? '-' : code;
  });
  return LowerCase(Mapped(straight, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE));
}

std::string_view TrimPunctuation(std::string_view word) {
  size_t begin = word.size();
  size_t end = word.size();
  for (std::string_view rest = word; !rest.empty();) {
    const size_t at = word.size() - rest.size();
    if (IsPunctuation(TakeCharacter(rest))) continue;
    begin = std::min(begin, at);
    end = word.size() - rest.size();
  }
  return word.substr(begin, end - begin);
}

std::vector<std::string_view> SplitAtAnySpace(std::string_view text) {
  if (IsAscii(text)) return SplitWords(text);
  std::vector<std::string_view> words;
  std::string_view from = text;
  while (!text.empty()) {
    const size_t length = from.size() - text.size();
    if (!IsAnySpace(TakeCharacter(text))) continue;
    if (length > 0) words.push_back(from.substr(0, length));
    from = text;
  }
  if (!from.empty()) words.push_back(from);
  return words;
}

}  // namespace doppio

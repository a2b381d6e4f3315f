// Characters beyond ASCII.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace doppio {

// The bytes of the character that the text begins with, or 0 if it does not begin with valid UTF-8.
constexpr size_t CharacterLength(std::string_view text) {
  if (text.empty()) return 0;
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return 1;
  const size_t length = byte(0) >= 0xF0 ? 4 : (byte(0) >= 0xE0 ? 3 : 2);
  if (byte(0) < 0xC2 || byte(0) > 0xF4 || text.size() < length) return 0;
  char32_t code = byte(0) & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3F);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return overlong || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : length;
}

// Where, from this byte on, the next space, dash or quote is that passes for a plain one, as text from web pages has
// them; or npos.
size_t FindLookAlike(std::string_view text, size_t from = 0);

// U+00A0 or U+202F, which joins two words where it seems to part them.
bool HasNoBreakSpace(std::string_view text);

// Removes those that begin a word, as they do where a file's text was pasted into a line.
void DropByteOrderMarks(std::string& line);

// The character at this byte, as in "a no-break space (U+00A0) at column 12".
std::string DescribeCharacter(std::string_view text, size_t at);

// "; it has <the first look-alike>", or "".
std::string NoteLookAlike(std::string_view text);

}  // namespace doppio

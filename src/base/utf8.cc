#include "base/utf8.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/text.h"

namespace doppio {
namespace {

// 0 unless the text begins with a valid character beyond ASCII.
uint32_t FirstCode(std::string_view text) {
  const size_t length = CharacterLength(text);
  if (length < 2) return 0;
  uint32_t code = static_cast<unsigned char>(text[0]) & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) code = code << 6 | (byte & 0x3FU);
  return code;
}

std::string_view LookAlikeName(uint32_t code) {
  if (code == 0xA0 || code == 0x202F) return "a no-break space";
  if (code == 0x2212) return "a typographic minus";
  if (code >= 0x2010 && code <= 0x2015) return "a typographic dash";
  if (code >= 0x2018 && code <= 0x201F) return "a typographic quote";
  if ((code >= 0x2000 && code <= 0x200B) || code == 0xFEFF || code == 0x3000) return "an unusual space";
  return "";
}

}  // namespace

size_t FindLookAlike(std::string_view text, size_t from) {
  for (size_t at = from; at < text.size(); ++at) {
    if (!LookAlikeName(FirstCode(text.substr(at))).empty()) return at;
  }
  return std::string_view::npos;
}

bool HasNoBreakSpace(std::string_view text) {
  return text.find("\u00A0") != std::string_view::npos || text.find("\u202F") != std::string_view::npos;
}

void DropByteOrderMarks(std::string& line) {
  constexpr std::string_view kMark = "\uFEFF";
  size_t kept = line.find(kMark);
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < line.size();) {
    if ((kept == 0 || IsSpace(line[kept - 1])) && line.compare(at, kMark.size(), kMark) == 0) {
      at += kMark.size();
    } else {
      line[kept++] = line[at++];
    }
  }
  line.resize(kept);
}

std::string DescribeCharacter(std::string_view text, size_t at) {
  const auto column = 1 + std::count_if(text.begin(), text.begin() + at, [](char c) { return (c & 0xC0) != 0x80; });
  const uint32_t code = FirstCode(text.substr(at));
  if (code == 0) {
    return fmt::format("a byte that is not UTF-8 (0x{:02X}) at column {}", static_cast<unsigned char>(text[at]),
                       column);
  }
  const std::string_view name = LookAlikeName(code);
  return fmt::format("{} (U+{:04X}) at column {}", name.empty() ? "a non-ASCII character" : name, code, column);
}

std::string NoteLookAlike(std::string_view text) {
  const size_t at = FindLookAlike(text);
  return at == std::string_view::npos ? "" : "; it has " + DescribeCharacter(text, at);
}

}  // namespace doppio

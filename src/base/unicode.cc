#include "base/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace doppio {
namespace {

// Consumes it.
int32_t NextCharacter(std::string_view& text) {
  int32_t code = 0;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : 'x';
}

}  // namespace

int DisplayWidth(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += utf8proc_charwidth(NextCharacter(text));
  return width;
}

std::string FoldCase(std::string_view word) {
  uint8_t* folded = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const uint8_t*>(word.data()), std::ssize(word), &folded,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                                  UTF8PROC_LUMP | UTF8PROC_IGNORE));
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(folded, std::free);
  return length >= 0 ? std::string(folded, folded + length) : std::string(word);
}

std::string_view TrimPunctuation(std::string_view word) {
  size_t begin = word.size();
  size_t end = word.size();
  for (std::string_view rest = word; !rest.empty();) {
    const size_t at = word.size() - rest.size();
    const utf8proc_category_t kind = utf8proc_category(NextCharacter(rest));
    if (kind >= UTF8PROC_CATEGORY_PC && kind <= UTF8PROC_CATEGORY_PO) continue;
    begin = std::min(begin, at);
    end = word.size() - rest.size();
  }
  return word.substr(begin, end - begin);
}

std::vector<std::string_view> SplitAtAnySpace(std::string_view text) {
  std::vector<std::string_view> words;
  std::string_view from = text;
  while (!text.empty()) {
    const size_t length = from.size() - text.size();
    const int32_t code = NextCharacter(text);
    const utf8proc_category_t kind = utf8proc_category(code);
    if (!IsSpace(code) && (kind < UTF8PROC_CATEGORY_ZS || kind > UTF8PROC_CATEGORY_ZP)) continue;
    if (length > 0) words.push_back(from.substr(0, length));
    from = text;
  }
  if (!from.empty()) words.push_back(from);
  return words;
}

}  // namespace doppio

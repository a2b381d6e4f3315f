#include "lang/word-positions.h"

#include <algorithm>
#include <string>

namespace doppio::lang {

bool HasWordPositions(const wfst::SymbolTable& phones) {
  return std::any_of(phones.symbols().begin(), phones.symbols().end(), [&](const auto& entry) {
    const std::string base(WithoutPosition(entry.second));
    return phones.Find(base + "_B") && phones.Find(base + "_I") && phones.Find(base + "_E") && phones.Find(base + "_S");
  });
}

char PositionInWord(std::string_view phone) {
  const bool marked = phone.size() > 2 && phone[phone.size() - 2] == '_';
  return marked && std::string_view("BIES").find(phone.back()) != std::string_view::npos ? phone.back() : '\0';
}

std::string_view WithoutPosition(std::string_view phone) {
  return PositionInWord(phone) != 0 ? phone.substr(0, phone.size() - 2) : phone;
}

std::string_view WordBoundaryName(std::string_view phone) {
  switch (PositionInWord(phone)) {
    case 'B':
      return "begin";
    case 'I':
      return "internal";
    case 'E':
      return "end";
    case 'S':
      return "singleton";
    default:
      return "nonword";
  }
}

}  // namespace doppio::lang

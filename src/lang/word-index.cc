#include "lang/word-index.h"

#include "base/unicode.h"

namespace doppio::lang {
namespace {

std::string WithAll(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

// Its capitals may stand for a Turkish dotless i or a German sharp s.
std::string OtherReading(std::string_view word) {
  return FoldCase(WithAll(WithAll(NormalForm(word), "I", "\u0131"), "SS", "\u00DF"));
}

}  // namespace

WordIndex::WordIndex(const wfst::SymbolTable& words) {
  for (const auto& [id, word] : words.symbols()) Add(word, id);
}

void WordIndex::Add(std::string_view word, int32_t id) {
  exact_.emplace(word, id);
  std::string folded = FoldCase(word);
  if (folded == word) return;
  exact_.emplace(NormalForm(word), id);
  if (std::string other = OtherReading(word); other != folded) doubtful_.emplace(std::move(other), id);
  folded_.emplace(std::move(folded), id);
}

std::optional<int32_t> WordIndex::Find(std::string_view word) const {
  std::optional<int32_t> id;
  const auto look = [&](const auto& words, const std::string& form) {
    if (const auto found = words.find(form); found != words.end()) id = found->second;
    return id.has_value();
  };
  if (look(exact_, std::string(word)) || look(exact_, NormalForm(word))) return id;
  for (const std::string& form : {FoldCase(word), OtherReading(word)}) {
    if (look(exact_, form) || look(folded_, form) || look(doubtful_, form)) break;
  }
  return id;
}

}  // namespace doppio::lang

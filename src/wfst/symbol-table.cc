#include "wfst/symbol-table.h"

#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

namespace doppio::wfst {

int32_t SymbolTable::Add(std::string_view symbol) {
  if (const auto known = Find(symbol)) return *known;
  const int32_t id = NextId();
  Add(symbol, id);
  return id;
}

void SymbolTable::Add(std::string_view symbol, int32_t id) {
  if (id < 0 || id == std::numeric_limits<int32_t>::max()) Fail("the id {} is out of range", id);
  if (const auto known = Find(symbol)) Fail("'{}' has two ids, {} and {}", Printable(symbol), *known, id);
  const auto [place, added] = symbols_.emplace(id, symbol);
  if (!added) Fail("'{}' and '{}' both have the id {}", Printable(place->second), Printable(symbol), id);
  ids_.emplace(symbol, id);
}

std::optional<int32_t> SymbolTable::Find(std::string_view symbol) const {
  const auto found = ids_.find(std::string(symbol));
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

const std::string& SymbolTable::Symbol(int32_t id) const {
  const auto found = symbols_.find(id);
  if (found == symbols_.end()) Fail("the symbol table has no id {}; it may belong to another lang directory", id);
  return found->second;
}

std::string SymbolTable::Spell(std::span<const int32_t> ids) const {
  std::vector<std::string> words;
  for (const int32_t id : ids) words.push_back(Symbol(id));
  return Join(words, " ");
}

SymbolTable ReadSymbolTable(const std::string& rxfilename) {
  SymbolTable table;
  ForEachLine(rxfilename, [&](std::string_view line) {
    const auto fields = SplitWords(line);
    const auto id = fields.size() == 2 ? ParseNumber<int32_t>(fields[1]) : std::nullopt;
    if (!id) Fail("expected a symbol and an integer, found '{}'", Printable(line));
    if (table.Find(fields[0]) != id) table.Add(fields[0], *id);
  });
  if (table.symbols().empty()) Fail("{}: the symbol table is empty", rxfilename);
  return table;
}

std::string ToText(const SymbolTable& table) {
  std::string text;
  for (const auto& [id, symbol] : table.symbols()) text += fmt::format("{} {}\n", symbol, id);
  return text;
}

}  // namespace doppio::wfst

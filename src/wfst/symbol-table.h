// Names for labels, as in words.txt and phones.txt: one "symbol id" to a line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace doppio::wfst {

class SymbolTable {
 public:
  // Returns the symbol's id. A new symbol gets the one after the highest.
  int32_t Add(std::string_view symbol);

  // It is an Error if the symbol or the id is taken.
  void Add(std::string_view symbol, int32_t id);

  std::optional<int32_t> Find(std::string_view symbol) const;

  // It is an Error if there is no such id.
  const std::string& Symbol(int32_t id) const;

  // The symbols, with a space between each two.
  std::string Spell(std::span<const int32_t> ids) const;

  int32_t NextId() const { return symbols_.empty() ? 0 : symbols_.rbegin()->first + 1; }
  const std::map<int32_t, std::string>& symbols() const { return symbols_; }

 private:
  std::map<int32_t, std::string> symbols_;
  std::unordered_map<std::string, int32_t> ids_;
};

SymbolTable ReadSymbolTable(const std::string& rxfilename);
std::string ToText(const SymbolTable& table);  // What ReadSymbolTable reads.

}  // namespace doppio::wfst

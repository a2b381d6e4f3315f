#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "wfst/symbol-table.h"

namespace doppio::lang {

// Finds a word of a vocabulary however its case and its characters are written.
class WordIndex {
 public:
  WordIndex() = default;
  explicit WordIndex(const wfst::SymbolTable& words);

  // Of two with the same text, the first stays.
  void Add(std::string_view word, int32_t id);

  // The word as it is; else the one in lower case; else the first that differs only in case or form.
  std::optional<int32_t> Find(std::string_view word) const;

 private:
  std::unordered_map<std::string, int32_t> exact_;
  std::unordered_map<std::string, int32_t> folded_;    // Only the words that folding changes.
  std::unordered_map<std::string, int32_t> doubtful_;  // Those whose capitals have a second reading, by that.
};

}  // namespace doppio::lang

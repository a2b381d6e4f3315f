// One line of a network config or of an edit script: a keyword, then key=value pairs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte-reader.h"

namespace doppio {

class ConfigLine {
 public:
  // The text has no comment. A value is quoted, or runs to the last blank before the next '='. The location is kept for
  // messages; errors from here leave it to the caller to add.
  explicit ConfigLine(std::string_view text, std::string location = "");

  const std::string& keyword() const { return keyword_; }
  const std::string& location() const { return location_; }

  const std::string* Find(std::string_view key) const;
  const std::string& Get(std::string_view key) const;

  // T is int32_t, float (finite), bool or std::vector<int32_t>.
  template <typename T>
  T GetAs(std::string_view key) const;

  // The value, which must be a valid node or component name.
  const std::string& GetName(std::string_view key) const;

  // Fails on a key that is not listed, and says which may be meant: the nearest, or a required one that is missing.
  using Keys = std::initializer_list<std::string_view>;
  void AllowOnly(std::span<const std::string_view> keys, std::span<const std::string_view> required = {}) const;
  void AllowOnly(Keys keys) const { AllowOnly(std::span(keys.begin(), keys.size())); }

  // For keys that decide which others are allowed. Fails on a missing one, and names a key that may be meant for it.
  void Require(Keys keys) const;

 private:
  struct Pair {
    std::string key;
    std::string value;
  };

  void AddPair(std::string_view key, std::string_view value);

  std::string location_;
  std::string keyword_;
  std::vector<Pair> pairs_;
};

template <>
int32_t ConfigLine::GetAs(std::string_view key) const;
template <>
float ConfigLine::GetAs(std::string_view key) const;
template <>
bool ConfigLine::GetAs(std::string_view key) const;
template <>
std::vector<int32_t> ConfigLine::GetAs(std::string_view key) const;

bool IsValidName(std::string_view name);

// All lines to the end of the input, without comments and blank lines.
std::vector<ConfigLine> ReadConfigFile(const std::string& rxfilename);
std::vector<ConfigLine> ParseConfigText(std::string text, std::string name);

}  // namespace doppio

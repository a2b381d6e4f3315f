#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <type_traits>

#include "base/utf8.h"

namespace doppio {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    size_t diagonal = row[0];
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substitution = diagonal + (a[i - 1] == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  if (text.empty()) return pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> SplitWords(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t begin = 0; begin < text.size(); ++begin) {
    size_t end = begin;
    while (end < text.size() && !IsSpace(text[end])) ++end;
    if (end > begin) words.push_back(text.substr(begin, end - begin));
    begin = end;
  }
  return words;
}

std::string Join(std::span<const std::string> pieces, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) joined += separator;
    joined += pieces[i];
  }
  return joined;
}

std::string Join(std::span<const int32_t> numbers, std::string_view separator) {
  std::vector<std::string> pieces;
  pieces.reserve(numbers.size());
  for (const int32_t number : numbers) pieces.push_back(std::to_string(number));
  return Join(pieces, separator);
}

template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc()) return value;
  if constexpr (std::is_same_v<T, float>) {  // Too small for a float is not an error: it rounds toward zero.
    const std::optional<double> wide = ParseNumber<double>(text);
    if (wide && std::abs(*wide) < 1) return static_cast<float>(*wide);
  }
  return std::nullopt;
}

template std::optional<int32_t> ParseNumber(std::string_view);
template std::optional<int64_t> ParseNumber(std::string_view);
template std::optional<float> ParseNumber(std::string_view);
template std::optional<double> ParseNumber(std::string_view);

bool MatchesPattern(std::string_view name, std::string_view pattern) {
  const std::vector<std::string_view> pieces = Split(pattern, '*');
  if (pieces.size() <= 1) return name == pattern;
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (size_t i = 1; i + 1 < pieces.size(); ++i) {
    const size_t found = name.find(pieces[i]);
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

std::string DidYouMean(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr size_t kLongestWord = 200;
  if (word.size() > kLongestWord) return "";
  const std::string lower = ToLower(word);
  std::string_view nearest;
  size_t least = std::max<size_t>(2, word.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    const size_t distance = EditDistance(lower, ToLower(candidate));
    if (distance >= least || distance >= candidate.size()) continue;
    least = distance;
    nearest = candidate;
  }
  return nearest.empty() ? "" : fmt::format(" Did you mean '{}'?", nearest);
}

std::string Printable(std::string_view text, size_t max_length) {
  std::string shown;
  while (!text.empty() && shown.size() < max_length) {
    const size_t length = CharacterLength(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    const bool plain = length > 0 && lead >= ' ' && lead != 0x7F && !(lead == 0xC2 && text < "\u00A0");
    shown += plain ? std::string(text.substr(0, length)) : fmt::format("\\x{:02x}", lead);
    text.remove_prefix(plain ? length : 1);
  }
  return text.empty() ? shown : shown + "...";
}

std::optional<std::string> DescribeNonAscii(std::string_view text) {
  const auto* odd = std::find_if(text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; });
  if (odd == text.end()) return std::nullopt;
  return DescribeCharacter(text, odd - text.begin());
}

std::string ShellQuote(std::string_view word) {
  const auto is_bare = [](char c) {
    return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           std::string_view("_-+=:.,/").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_bare)) return std::string(word);
  if (word.find('\'') != std::string_view::npos && word.find_first_of("\"`$\\") == std::string_view::npos) {
    return fmt::format("\"{}\"", word);
  }
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string FormatBytes(double bytes) {
  constexpr std::array<std::string_view, 7> kUnits{"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

}  // namespace doppio

// Small string helpers. None depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace doppio {

constexpr bool IsSpace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool IsDigit(int c) { return c >= '0' && c <= '9'; }

std::string_view Trim(std::string_view text);
std::string ToLower(std::string_view text);

// The pieces between separators, empty ones included. Empty text has no pieces.
std::vector<std::string_view> Split(std::string_view text, char separator);

// The runs of non-space characters.
std::vector<std::string_view> SplitWords(std::string_view text);

std::string Join(std::span<const std::string> pieces, std::string_view separator);
std::string Join(std::span<const int32_t> numbers, std::string_view separator);

// The whole text as a number, or nothing if it is not one or is out of range. Floats may be "inf" or "nan".
// T is int32_t, int64_t, float or double.
template <typename T>
std::optional<T> ParseNumber(std::string_view text);

// Whether the whole name matches a pattern in which '*' stands for any run of characters.
bool MatchesPattern(std::string_view name, std::string_view pattern);

// " Did you mean 'x'?" for the nearest candidate, or "" if none is near.
std::string DidYouMean(std::string_view word, std::span<const std::string_view> candidates);

// Text that is safe to show in a message: control bytes and invalid UTF-8 are escaped, and the length is bounded.
std::string Printable(std::string_view text, size_t max_length = 80);

// Describes the first character outside ASCII, as in "a no-break space (U+00A0) at column 12".
std::optional<std::string> DescribeNonAscii(std::string_view text);

// The word as one argument of a shell command.
std::string ShellQuote(std::string_view word);

// "1.5 GB" and the like.
std::string FormatBytes(double bytes);

}  // namespace doppio

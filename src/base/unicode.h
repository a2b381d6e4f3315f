// Bytes that are not UTF-8 count as letters of width 1.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace doppio {

// In columns of a terminal or a subtitle: 2 for a Chinese character, and 0 for an accent.
int DisplayWidth(std::string_view text);

// The same for words that differ only in case or in how their characters are composed.
std::string FoldCase(std::string_view word);

// Without the punctuation at its ends.
std::string_view TrimPunctuation(std::string_view word);

// As SplitWords, but any kind of space separates, such as a no-break or an ideographic one.
std::vector<std::string_view> SplitAtAnySpace(std::string_view text);

}  // namespace doppio

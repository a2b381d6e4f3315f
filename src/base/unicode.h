// Bytes that are not UTF-8 count as letters of width 1, and text that has any keeps its form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace doppio {

// Consumes it.
char32_t TakeCharacter(std::string_view& text);

bool IsLetterOrDigit(char32_t code);  // Accents count.
bool IsDecimalDigit(char32_t code);
bool IsPunctuation(char32_t code);  // Pictures such as a musical note count.

// In columns of a terminal or a subtitle: 2 for a Chinese character, and 0 for an accent.
int DisplayWidth(std::string_view text);

// Composed (NFC), with a plain space for any other, and without invisible marks. The joiners that are part of Persian
// and Indic spelling stay inside their words.
std::string NormalForm(std::string_view text);

// With accents apart from their letters (NFD).
std::string Decomposed(std::string_view text);

std::string LowerCase(std::string_view text);
std::string UpperCase(std::string_view text);

// The same for words that differ only in case, in form, or in their kind of apostrophe or hyphen. It is in lower case.
std::string FoldCase(std::string_view word);

// Without the punctuation at its ends.
std::string_view TrimPunctuation(std::string_view word);

// As SplitWords, but any kind of space separates, such as a no-break or an ideographic one.
std::vector<std::string_view> SplitAtAnySpace(std::string_view text);

}  // namespace doppio

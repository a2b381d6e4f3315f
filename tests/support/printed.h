// Numbers in what tools print.
#pragma once

#include <string>
#include <string_view>
#include "base/error.h"
#include "base/text.h"
#include "io/matrix.h"

namespace doppio::testing {

// The number after each occurrence of `lead`. A text without one throws, which fails the test.
inline DoubleVector NumbersAfter(const std::string& text, std::string_view lead) {
  DoubleVector numbers;
  for (size_t at = text.find(lead); at != std::string::npos; at = text.find(lead, at + 1)) {
    numbers.push_back(std::stod(text.substr(at + lead.size())));
  }
  if (numbers.empty()) Fail("there is no '{}' in: {}", lead, text);
  return numbers;
}

inline double NumberAfter(const std::string& text, std::string_view lead) { return NumbersAfter(text, lead).front(); }

// The words that are numbers.
inline DoubleVector NumbersIn(std::string_view text) {
  DoubleVector numbers;
  for (const std::string_view word : SplitWords(text)) {
    if (const auto number = ParseNumber<double>(word)) numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace doppio::testing

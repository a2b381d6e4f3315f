// Comparisons that many tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>

#include "base/error.h"
#include "io/matrix.h"

namespace doppio::testing {

// The larger of two errors, where NaN counts as infinite. std::max would pass over it.
inline double Worse(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? std::numeric_limits<double>::infinity() : std::max(a, b);
}

// ||ours - reference|| / ||reference|| of two sequences of numbers; infinite if their sizes differ or one has a NaN.
template <typename Ours, typename Reference>
double RelativeError(const Ours& ours, const Reference& reference) {
  if (ours.size() != reference.size()) return std::numeric_limits<double>::infinity();
  double difference = 0;
  double norm = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    const double expected = reference[i];
    difference += (ours[i] - expected) * (ours[i] - expected);
    norm += expected * expected;
  }
  return difference == 0 ? 0 : Worse(0, std::sqrt(difference / norm));
}

template <typename Ours, typename Reference>
double RelativeError(const BasicMatrix<Ours>& ours, const BasicMatrix<Reference>& reference) {
  if (ours.rows() != reference.rows()) return std::numeric_limits<double>::infinity();
  return RelativeError(ours.values(), reference.values());
}

// The worst RelativeError in two tables; infinite if their keys differ or they are empty.
template <typename T>
double WorstError(const std::map<std::string, T>& ours, const std::map<std::string, T>& reference) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double worst = ours.size() == reference.size() && !ours.empty() ? 0 : kInfinity;
  for (const auto& [key, value] : ours) {
    worst = std::max(worst, reference.contains(key) ? RelativeError(value, reference.at(key)) : kInfinity);
  }
  return worst;
}

// The message of the Error that body throws, or "no error".
template <typename Body>
std::string ErrorOf(Body&& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

// Matches text that contains every one of the pieces.
template <typename... Pieces>
auto Mentions(Pieces... pieces) {
  return ::testing::AllOf(::testing::HasSubstr(pieces)...);
}

}  // namespace doppio::testing

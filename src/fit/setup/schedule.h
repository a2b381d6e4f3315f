// Settings of components that change over training, in the form of Kaldi's dropout schedules:
//
//   schedule := rule (" " rule)*        rule := [pattern "="] value ("," value ["@" position])* "," value
//
// Positions run from 0 to 1. The first value stands at 0, the last at 1, and another without a position at 0.5. Between
// them it is linear. The pattern is * by default, and later rules override earlier ones.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace doppio::fit {

class Schedule {
 public:
  using Value = std::array<float, 2>;

  static Schedule OfDropout(std::string_view text);       // A value is a proportion.
  static Schedule OfRenormLimits(std::string_view text);  // A value is r-max:d-max.

  // A pattern that matches none of these names, if there is one.
  std::optional<std::string> UnusedPattern(const std::vector<std::string>& components) const;

  // Nothing if no rule matches the component.
  std::optional<Value> At(std::string_view component, double position) const;

 private:
  struct Point {
    double position;
    Value value;
  };
  struct Rule {
    std::string pattern;
    std::vector<Point> points;
  };

  Schedule(std::string_view text, bool renorm);
  static Value ParseValue(std::string_view text, bool renorm);

  std::vector<Rule> rules_;
};

}  // namespace doppio::fit

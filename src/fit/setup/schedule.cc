#include "fit/setup/schedule.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace doppio::fit {
namespace {

float Number(std::string_view text) {
  const std::optional<float> number = ParseNumber<float>(text);
  if (!number || !std::isfinite(*number) || *number < 0) Fail("'{}' is not a number of at least 0", Printable(text));
  return *number;
}

}  // namespace

Schedule Schedule::OfDropout(std::string_view text) {
  return WithContext(FormatMessage("`dropout_schedule`"), text, [&] { return Schedule(text, false); });
}

Schedule Schedule::OfRenormLimits(std::string_view text) {
  return WithContext(FormatMessage("`renorm_schedule`"), text, [&] { return Schedule(text, true); });
}

Schedule::Value Schedule::ParseValue(std::string_view text, bool renorm) {
  const std::vector<std::string_view> fields = Split(text, ':');
  if (fields.size() != (renorm ? 2 : 1))
    Fail("'{}' is not {}", Printable(text), renorm ? "r-max:d-max" : "a proportion");
  const Value value{Number(fields[0]), renorm ? Number(fields[1]) : 0};
  if (renorm && value[0] < 1) Fail("r-max must be at least 1");
  if (!renorm && value[0] >= 1) Fail("a proportion must be below 1");
  return value;
}

Schedule::Schedule(std::string_view text, bool renorm) {
  for (const std::string_view rule_text : SplitWords(text)) {
    const size_t equals = rule_text.find('=');
    Rule rule{equals == std::string_view::npos ? "*" : std::string(rule_text.substr(0, equals))};
    const std::vector<std::string_view> points = Split(rule_text.substr(equals + 1), ',');
    if (points.empty()) Fail("a rule has no values");
    for (size_t i = 0; i < points.size(); ++i) {
      const size_t at = points[i].find('@');
      const double usual = i == 0 ? 0 : (i + 1 == points.size() ? 1 : 0.5);
      const double position = at == std::string_view::npos ? usual : Number(points[i].substr(at + 1));
      if (usual != 0.5 && position != usual) Fail("it must run from position 0 to position 1");
      if (i > 0 && position < rule.points.back().position) Fail("the positions must not decrease");
      rule.points.push_back({position, ParseValue(points[i].substr(0, at), renorm)});
    }
    rules_.push_back(std::move(rule));
  }
}

std::optional<std::string> Schedule::UnusedPattern(const std::vector<std::string>& components) const {
  for (const Rule& rule : rules_) {
    const auto matches = [&](const std::string& name) { return MatchesPattern(name, rule.pattern); };
    if (std::none_of(components.begin(), components.end(), matches)) return rule.pattern;
  }
  return std::nullopt;
}

std::optional<Schedule::Value> Schedule::At(std::string_view component, double position) const {
  for (auto rule = rules_.rbegin(); rule != rules_.rend(); ++rule) {
    if (!MatchesPattern(component, rule->pattern)) continue;
    size_t i = 0;
    while (i + 1 < rule->points.size() && rule->points[i + 1].position <= position) ++i;
    const Point& from = rule->points[i];
    if (i + 1 == rule->points.size()) return from.value;
    const Point& to = rule->points[i + 1];
    const auto share = static_cast<float>((position - from.position) / (to.position - from.position));
    return Value{std::lerp(from.value[0], to.value[0], share), std::lerp(from.value[1], to.value[1], share)};
  }
  return std::nullopt;
}

}  // namespace doppio::fit

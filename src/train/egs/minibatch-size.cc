#include "train/egs/minibatch-size.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace doppio::train {

MinibatchSizes::MinibatchSizes(std::string_view spec) {
  const auto refuse = [&](std::string_view why) {
    Fail(ErrorKind::kBadSetting, "`minibatch_size`={}: {}; examples are 64, 64,32, 1:64 and 150=64,32/300=32,16",
         Printable(spec), why);
  };
  const auto number = [&](std::string_view word) {
    const int32_t value = ParseNumber<int32_t>(Trim(word)).value_or(0);
    if (value < 1) refuse(fmt::format("'{}' is not a whole number of at least 1", Printable(word)));
    return value;
  };
  const std::vector<std::string_view> texts = Split(spec, '/');
  if (texts.empty()) refuse("it is empty");
  for (const std::string_view text : texts) {
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos && texts.size() > 1)
      refuse("each of several rules needs an example size and '='");
    Rule rule{equals == std::string_view::npos ? 0 : number(text.substr(0, equals))};
    for (const std::string_view item : Split(text.substr(equals + 1), ',')) {
      const size_t colon = item.find(':');
      const auto [low, high] = rule.ranges.emplace_back(number(item.substr(0, colon)), number(item.substr(colon + 1)));
      if (low > high) refuse(fmt::format("the range {} is reversed", item));
    }
    if (rule.ranges.empty()) refuse("a rule has no sizes");
    for (const Rule& earlier : rules_) {
      if (earlier.example_size == rule.example_size) refuse("two rules have the same example size");
    }
    rules_.push_back(rule);
  }
}

int32_t MinibatchSizes::Largest(int32_t example_size, int32_t available) const {
  const Rule& rule = *std::min_element(rules_.begin(), rules_.end(), [&](const Rule& a, const Rule& b) {
    return std::abs(a.example_size - example_size) < std::abs(b.example_size - example_size);
  });
  int32_t largest = 0;
  for (const auto& [low, high] : rule.ranges) {
    if (low <= available) largest = std::max(largest, std::min(high, available));
  }
  return largest;
}

}  // namespace doppio::train

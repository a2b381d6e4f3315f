// The value of --minibatch-size.
//   spec := set | size "=" set ("/" size "=" set)*      The rule with the nearest example size applies.
//   set  := item ("," item)*
//   item := n | low ":" high
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace doppio::train {

class MinibatchSizes {
 public:
  explicit MinibatchSizes(std::string_view spec);

  // The largest allowed size that is at most `available`, or 0.
  int32_t Largest(int32_t example_size, int32_t available = INT32_MAX) const;

 private:
  struct Rule {
    int32_t example_size = 0;
    std::vector<std::pair<int32_t, int32_t>> ranges;
  };

  std::vector<Rule> rules_;
};

}  // namespace doppio::train

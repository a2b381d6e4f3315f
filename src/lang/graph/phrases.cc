#include "lang/graph/phrases.h"

#include <cmath>
#include <map>
#include <numbers>

namespace doppio::lang {

Fst PhraseBigram(const std::vector<std::vector<int32_t>>& phrases) {
  std::map<int32_t, std::map<int32_t, double>> counts;  // Epsilon stands for the empty history, and for the end.
  for (const std::vector<int32_t>& phrase : phrases) {
    for (size_t i = 0; i <= phrase.size(); ++i) {
      const int32_t next = i < phrase.size() ? phrase[i] : kEpsilon;
      ++counts[kEpsilon][next];
      if (i > 0) ++counts[phrase[i - 1]][next];
    }
  }
  Fst bigram{0, {}};
  std::map<int32_t, int32_t> state_of;
  for (const auto& [word, followers] : counts) state_of[word] = bigram.AddState();
  for (const auto& [word, followers] : counts) {
    const int32_t state = state_of[word];
    if (word != kEpsilon) bigram.AddArc(state, {kEpsilon, kEpsilon, std::numbers::ln2_v<float>, bigram.start});
    double total = 0;
    for (const auto& [next, count] : followers) total += count;
    for (const auto& [next, count] : followers) {
      const auto cost = static_cast<float>(-std::log(0.5 * count / total));
      if (next == kEpsilon) {
        bigram.states[state].final = cost;
      } else {
        bigram.AddArc(state, {next, next, cost, state_of[next]});
      }
    }
  }
  return bigram;
}

}  // namespace doppio::lang

#include "fit/data/word-counts.h"

#include <string_view>
#include <unordered_map>

namespace doppio::fit {

WordCounts CountWords(std::span<data::DataDir* const> data) {
  std::unordered_map<std::string_view, int64_t> counts;
  for (const data::DataDir* dir : data) {
    for (const data::Utterance& utterance : dir->utterances) {
      if (!utterance.words) continue;
      for (const std::string_view word : *utterance.words) ++counts[word];
    }
  }
  return {counts.begin(), counts.end()};
}

}  // namespace doppio::fit

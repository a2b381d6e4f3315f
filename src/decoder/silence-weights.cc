#include "decoder/silence-weights.h"

#include <algorithm>

namespace doppio::decoder {

Vector SilenceWeights(const SilenceWeightOptions& options, const PhoneFilter& silence, const BeamSearch& search,
                      int32_t begin, int32_t end) {
  const auto longest = static_cast<int32_t>(std::clamp(options.max_state_duration, 0.0F, 1e6F));
  const auto wanted = static_cast<size_t>(std::max(search.NumFrames() - begin, 1) + longest);
  std::vector<int32_t> ids;  // From the last frame backwards.
  search.TraceBack(false, [&](int32_t input, int32_t) {
    if (input != kEpsilon) ids.push_back(input);
    return ids.size() < wanted;
  });
  Vector backwards(ids.size());
  for (size_t first = 0, last = 0; first < ids.size(); first = last) {
    while (last < ids.size() && ids[last] == ids[first]) ++last;
    const bool silent = silence.Has(ids[first]) || (longest > 0 && last - first >= static_cast<size_t>(longest));
    std::fill_n(&backwards[first], last - first, silent ? options.silence_weight : 1);
  }
  Vector weights(end - begin, options.silence_weight);
  for (int32_t t = begin; t < end && !ids.empty(); ++t)
    weights[t - begin] = backwards[std::max(search.NumFrames() - 1 - t, 0)];
  return weights;
}

}  // namespace doppio::decoder

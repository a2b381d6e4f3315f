#include "decoder/endpoint.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace doppio::decoder {

PhoneFilter::PhoneFilter(std::string_view list, const hmm::TransitionModel& model)
    : has_(model.NumTransitionIds() + 1), empty_(list.empty()) {
  std::set<int32_t> phones;
  for (const std::string_view part : Split(list, ':')) {
    for (const std::string_view word : Split(part, ',')) {
      const std::optional<int32_t> phone = ParseNumber<int32_t>(word);
      if (!phone) Fail(ErrorKind::kBadSetting, "'{}' is not a list of phones, such as 1:2:3", Printable(list));
      phones.insert(*phone);
    }
  }
  for (int32_t id = 1; id <= model.NumTransitionIds(); ++id) has_[id] = phones.contains(model.Phone(id));
}

int32_t TrailingSilence(const BeamSearch& search, const PhoneFilter& silence) {
  int32_t frames = 0;
  search.TraceBack(false, [&](int32_t input, int32_t) {
    if (input == kEpsilon) return true;
    frames += silence.Has(input) ? 1 : 0;
    return silence.Has(input);
  });
  return frames;
}

bool IsEndpoint(const EndpointOptions& options, const BeamSearch& search, int32_t trailing_silence,
                float seconds_per_frame) {
  if (search.NumFrames() == 0) return false;
  const float length = static_cast<float>(search.NumFrames()) * seconds_per_frame;
  const float silence = static_cast<float>(trailing_silence) * seconds_per_frame;
  return std::any_of(options.rules.begin(), options.rules.end(), [&](const EndpointRule& rule) {
    return (length > silence || !rule.must_contain_nonsilence) && silence >= rule.min_trailing_silence &&
           length >= rule.min_utterance_length &&
           (rule.max_relative_cost == kInfiniteCost || search.FinalRelativeCost() <= rule.max_relative_cost);
  });
}

}  // namespace doppio::decoder

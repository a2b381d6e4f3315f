// Deciding that a speaker has finished, from the best path so far.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "decoder/search/beam-search.h"
#include "hmm/transition-model.h"

namespace doppio::decoder {

// Tells the transition-ids of some phones from the others.
class PhoneFilter {
 public:
  // The list has numbers, with ':' or ',' between them.
  PhoneFilter(std::string_view list, const hmm::TransitionModel& model);

  bool empty() const { return empty_; }
  bool Has(int32_t transition_id) const { return has_[transition_id]; }

 private:
  std::vector<bool> has_;
  bool empty_ = true;
};

// All four conditions must hold. Times are in seconds.
struct EndpointRule {
  bool must_contain_nonsilence = true;
  float min_trailing_silence = 1;
  float max_relative_cost = kInfiniteCost;
  float min_utterance_length = 0;
};

struct EndpointOptions {
  std::string silence_phones;
  std::array<EndpointRule, 5> rules{
      {{false, 5}, {true, 0.5, 2}, {true, 1, 8}, {true, 2}, {false, 0, kInfiniteCost, 20}}};
};

// The frames at the end of the best path that are silence.
int32_t TrailingSilence(const BeamSearch& search, const PhoneFilter& silence);

// Whether any rule holds.
bool IsEndpoint(const EndpointOptions& options, const BeamSearch& search, int32_t trailing_silence,
                float seconds_per_frame);

}  // namespace doppio::decoder

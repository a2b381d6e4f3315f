// How much each frame counts toward an i-vector, judging by the best path so far.
#pragma once

#include <string>

#include "decoder/endpoint.h"

namespace doppio::decoder {

struct SilenceWeightOptions {
  std::string silence_phones;
  float silence_weight = 1;
  float max_state_duration = -1;  // If positive, this many equal transition-ids in a row count as silence too.

  bool active() const { return !silence_phones.empty() && silence_weight != 1; }
};

// The weights of the search's frames from `begin` up to `end`. One that has not been decoded yet gets that of the last
// that has.
Vector SilenceWeights(const SilenceWeightOptions& options, const PhoneFilter& silence, const BeamSearch& search,
                      int32_t begin, int32_t end);

}  // namespace doppio::decoder

// Alignments: one transition-id per frame.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hmm/transition-model.h"

namespace doppio::hmm {

struct PhoneSegment {
  int32_t phone = 0;
  int32_t frames = 0;

  bool operator==(const PhoneSegment&) const = default;
};

// Takes reordered and plain alignments. The last phone may be unfinished.
std::vector<PhoneSegment> SplitIntoPhones(std::span<const int32_t> alignment, const TransitionModel& model);

}  // namespace doppio::hmm

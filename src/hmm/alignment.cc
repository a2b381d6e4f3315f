#include "hmm/alignment.h"

namespace doppio::hmm {
namespace {

// Reordered, a state's self-loops follow the transition that leaves it. The first loop beside another state tells.
bool IsReordered(std::span<const int32_t> alignment, const TransitionModel& model) {
  for (size_t t = 0; t < alignment.size(); ++t) {
    if (!model.IsSelfLoop(alignment[t])) continue;
    if (t == 0 || model.StateIndex(alignment[t - 1]) != model.StateIndex(alignment[t])) return false;
    if (t + 1 == alignment.size() || model.StateIndex(alignment[t + 1]) != model.StateIndex(alignment[t])) return true;
  }
  return true;
}

}  // namespace

std::vector<PhoneSegment> SplitIntoPhones(std::span<const int32_t> alignment, const TransitionModel& model) {
  model.CheckIds(alignment);
  const bool reordered = IsReordered(alignment, model);
  std::vector<PhoneSegment> segments;
  bool left = true;  // Whether the phone's last transition has been seen.
  for (const int32_t id : alignment) {
    const bool trailing_loop = reordered && model.IsSelfLoop(id);
    if (segments.empty() || (left && !trailing_loop) || model.Phone(id) != segments.back().phone) {
      segments.push_back({model.Phone(id), 0});
    }
    ++segments.back().frames;
    if (!trailing_loop) left = model.LeavesPhone(id);
  }
  return segments;
}

}  // namespace doppio::hmm

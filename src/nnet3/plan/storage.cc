// Places the buffers in the workspace, so that two share storage only if their lives do not overlap.

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/integer-math.h"
#include "nnet3/plan/draft.h"

namespace doppio::nnet3 {
namespace {

// Command i runs at moment 2i + 1. The caller reads and writes the ports at the even moments between.
struct Life {
  int64_t first = std::numeric_limits<int64_t>::max();
  int64_t last = -1;

  void Include(int64_t moment) {
    first = std::min(first, moment);
    last = std::max(last, moment);
  }
};

int64_t MomentOf(size_t command) { return 2 * static_cast<int64_t>(command) + 1; }

std::vector<Life> FindLives(const Plan& plan) {
  std::vector<Life> lives(plan.buffers.size());
  const auto include = [&](const Slice& slice, int64_t moment) {
    if (!slice.empty()) lives[slice.buffer].Include(moment);
  };
  for (size_t i = 0; i < plan.commands.size(); ++i) {
    ForEachSlice(plan.commands[i], [&](const Slice& slice) { include(slice, MomentOf(i)); });
  }
  for (const Plan::Port& input : plan.inputs) {
    include(input.value, 0);
    include(input.deriv, MomentOf(plan.commands.size()) - 1);
  }
  for (const Plan::Port& output : plan.outputs) {
    include(output.value, MomentOf(plan.num_forward) - 1);
    include(output.deriv, MomentOf(plan.num_forward) - 1);
  }
  return lives;
}

int64_t SizeOf(const Buffer& buffer) {
  return RoundUp<int64_t>(int64_t{buffer.frames} * buffer.row_floats(), DeviceBytes::kAlignment / sizeof(float));
}

}  // namespace

void PlaceBuffers(Draft& draft) {
  std::vector<Buffer>& buffers = draft.plan.buffers;
  std::vector<Life> lives = FindLives(draft.plan);
  draft.plan.workspace_size = 0;

  // A buffer that is computed in place lives on in its owner's storage.
  std::vector<int32_t> owners(buffers.size());
  std::iota(owners.begin(), owners.end(), 0);
  for (const InPlaceHint& hint : draft.hints) {
    const int32_t owner = owners[hint.from];
    if (lives[owner].last != MomentOf(hint.command) || lives[hint.to].first != MomentOf(hint.command)) continue;
    if (buffers[owner].type != buffers[hint.to].type) continue;
    owners[hint.to] = owner;
    lives[owner].last = lives[hint.to].last;
  }

  // Largest first, each at the lowest offset that is free for its whole life.
  std::vector<int32_t> order;
  for (int32_t b = 0; b < std::ssize(buffers); ++b) {
    if (owners[b] == b) order.push_back(b);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int32_t a, int32_t b) { return SizeOf(buffers[a]) > SizeOf(buffers[b]); });
  std::vector<int32_t> placed;  // By offset.
  for (const int32_t b : order) {
    int64_t offset = 0;
    for (const int32_t other : placed) {
      if (lives[other].last < lives[b].first || lives[b].last < lives[other].first) continue;
      if (offset + SizeOf(buffers[b]) <= buffers[other].offset) break;
      offset = std::max(offset, buffers[other].offset + SizeOf(buffers[other]));
    }
    buffers[b].offset = offset;
    placed.insert(
        std::find_if(placed.begin(), placed.end(), [&](int32_t other) { return buffers[other].offset > offset; }), b);
    draft.plan.workspace_size = std::max(draft.plan.workspace_size, offset + SizeOf(buffers[b]));
  }
  for (size_t b = 0; b < buffers.size(); ++b) buffers[b].offset = buffers[owners[b]].offset;
}

}  // namespace doppio::nnet3

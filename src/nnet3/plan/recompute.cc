// Trades a little time for memory. The backward pass needs both the input and the output of a fused normalization, but
// the one follows from the other in a single pass. So the outputs of most layers are dropped, and computed again
// when the backward pass gets there, by which time the later layers' storage is free.

#include <utility>

#include "nnet3/plan/draft.h"

namespace doppio::nnet3 {
namespace {

class Recomputer {
 public:
  explicit Recomputer(Draft& draft) : draft_(draft), plan_(draft.plan), dropped_(plan_.buffers.size()) {}

  // A layer's output is needed for the next one's bypass, so a run of dropped ones comes back all at once. A run ends,
  // with an output that is kept, where it would take more than the later layers have freed, plus `slack` times the size
  // of the last layer.
  void Choose(int64_t slack) {
    std::vector<bool> read_later(plan_.buffers.size());
    for (size_t i = plan_.num_forward; i < plan_.commands.size(); ++i) {
      ForEachSlice(plan_.commands[i], [&](Slice& slice) { read_later[slice.buffer] = true; });
    }
    std::vector<FusedPropagateCommand> candidates;
    int64_t total = 0;
    for (size_t i = 0; i < plan_.num_forward; ++i) {
      const auto* fused = std::get_if<FusedPropagateCommand>(&plan_.commands[i]);
      if (fused == nullptr || !read_later[fused->in.buffer] || !read_later[fused->out.buffer]) continue;
      if (!fused->bypass.empty() && !read_later[fused->bypass.buffer]) continue;
      candidates.push_back(*fused);
      total += SizeOf(fused->out);
    }
    if (!candidates.empty()) total += slack * SizeOf(candidates.back().out);
    int64_t run = 0;
    for (const FusedPropagateCommand& command : candidates) {
      total -= SizeOf(command.out);
      run += SizeOf(command.out);
      if (run <= total) {
        dropped_[command.out.buffer].source = command;
      } else {
        run = 0;
      }
    }
  }

  void RewriteBackward() {
    std::vector<Command> old = std::exchange(plan_.commands, {});
    auto hint = draft_.hints.begin();
    for (size_t i = 0; i < old.size(); ++i) {
      if (i >= plan_.num_forward) ForEachSlice(old[i], [&](Slice& slice) { slice.buffer = Restored(slice.buffer); });
      for (; hint != draft_.hints.end() && hint->command == i; ++hint) {
        if (i >= plan_.num_forward) hint->from = Restored(hint->from);
        hint->command = plan_.commands.size();
      }
      plan_.commands.push_back(std::move(old[i]));
    }
  }

 private:
  struct Dropped {
    FusedPropagateCommand source;  // With no output for a buffer that is kept.
    int32_t copy = -1;
  };

  static int64_t SizeOf(const Slice& slice) { return int64_t{slice.frames.count} * slice.cols; }

  // The buffer that has these values in the backward pass. Emits the commands that fill it, when first asked.
  int32_t Restored(int32_t buffer) {
    if (buffer < 0 || dropped_[buffer].source.out.empty()) return buffer;
    if (dropped_[buffer].copy >= 0) return dropped_[buffer].copy;
    FusedPropagateCommand command = dropped_[buffer].source;
    command.again = true;
    command.product = {-1};
    command.in.buffer = Restored(command.in.buffer);
    command.bypass.buffer = Restored(command.bypass.buffer);
    command.out = plan_.NewBuffer(command.out.frames.count, command.out.cols);
    plan_.buffers.back().type = plan_.buffers[buffer].type;
    plan_.commands.emplace_back(command);
    draft_.ZeroPadding(command.out, plan_.sites[command.sites.norm].rows);
    return dropped_[buffer].copy = command.out.buffer;
  }

  Draft& draft_;
  Plan& plan_;
  std::vector<Dropped> dropped_;  // Of each buffer that the plan had.
};

}  // namespace

// What else is alive at the top of the network and on the way down depends on its shape, so a few slacks are tried.
void RecomputeValues(Draft& draft) {
  const Plan whole = draft.plan;
  const std::vector<InPlaceHint> hints = draft.hints;
  Plan best = whole;
  for (const int64_t slack : {-2, 0, 2, 5}) {
    draft.plan = whole;
    draft.hints = hints;
    Recomputer recomputer(draft);
    recomputer.Choose(slack);
    recomputer.RewriteBackward();
    PlaceBuffers(draft);
    if (draft.plan.workspace_size < best.workspace_size) best = std::move(draft.plan);
  }
  draft.plan = std::move(best);
}

}  // namespace doppio::nnet3

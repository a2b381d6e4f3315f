#include "nnet3bin/egs/copy-egs.h"

#include <cmath>

namespace doppio::nnet3bin {

void Declare(CommandLine& cli, CopyEgsOptions& options) {
  constexpr int kLimit = 1'000'000;
  cli.Add(options.random, "random", "Choose the output table at random, not in turn");
  cli.Add(options.srand, "srand", "Random seed");
  cli.Add(options.keep_proportion, "keep-proportion", "Expected number of copies of each example").Between(0, kLimit);
  cli.Add(options.frames.frame_shift, "frame-shift", "Frames to add to the times; i-vectors stay")
      .Between(-kLimit, kLimit);
  cli.Add(options.frames.left_context, "left-context",
          "If not negative, the input frames to keep before the first output");
  cli.Add(options.frames.right_context, "right-context",
          "If not negative, the input frames to keep after the last output");
  cli.Add(options.weights, "weights", "Rspecifier of a factor on each example's supervision");
  cli.Add(options.outputs, "outputs", "Rspecifier of a new name for each example's output");
}

CopyPlanner::CopyPlanner(const CopyEgsOptions& options, const std::string& rspecifier, size_t num_writers)
    : options_(options),
      num_writers_(num_writers),
      random_(RandomStream(options.srand).Fork("copy")),
      tally_(rspecifier, "examples") {
  if (!options.weights.empty()) weights_.emplace(options.weights);
  if (!options.outputs.empty()) outputs_.emplace(options.outputs);
}

CopyPlanner::Plan CopyPlanner::PlanFor(const std::string& key) {
  const float* weight = weights_ ? weights_->Find(key) : nullptr;
  const std::string* name = outputs_ ? outputs_->Find(key) : nullptr;
  if ((weights_ && weight == nullptr) || (outputs_ && name == nullptr)) {
    tally_.Skip(key, fmt::format("it is missing from {}", weights_ && weight == nullptr ? "--weights" : "--outputs"));
    return {};
  }
  if (weight != nullptr && !std::isfinite(*weight))
    Fail("{}: key '{}' has a NaN or infinite weight", options_.weights, key);
  tally_.Done();
  const float whole = std::floor(options_.keep_proportion);
  Plan plan{static_cast<int32_t>(whole) + (random_.Chance(options_.keep_proportion - whole) ? 1 : 0)};
  if (weight != nullptr) plan.weight = *weight;
  if (name != nullptr) plan.output_name = *name;
  return plan;
}

size_t CopyPlanner::NextWriter() {
  const uint64_t turn = written_++;
  return (options_.random ? random_.Bits() : turn) % num_writers_;
}

void CopyPlanner::Finish() {
  if (weights_) weights_->Close();
  if (outputs_) outputs_->Close();
  tally_.RequireSome();
  if (written_ == 0) FailNothingDone("no examples are left of the {} that were read", tally_.done());
  Log("Read {} examples, skipped {} and wrote {}.", tally_.done() + tally_.skipped(), tally_.skipped(), written_);
}

}  // namespace doppio::nnet3bin

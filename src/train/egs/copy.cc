#include "train/egs/copy.h"

#include <algorithm>
#include <cmath>

#include "base/log.h"
#include "base/text.h"

namespace doppio {
namespace {

struct TimeSpan {
  int64_t first = INT32_MAX;
  int64_t last = INT32_MIN;

  void Cover(const NnetIo& io) {
    for (const Index& index : io.indexes) {
      first = std::min<int64_t>(first, index.t);
      last = std::max<int64_t>(last, index.t);
    }
  }
};

void KeepTimes(NnetIo& io, TimeSpan span) {
  std::vector<int32_t> rows;
  std::vector<Index> indexes;
  for (int32_t row = 0; row < std::ssize(io.indexes); ++row) {
    if (io.indexes[row].t < span.first || io.indexes[row].t > span.last) continue;
    rows.push_back(row);
    indexes.push_back(io.indexes[row]);
  }
  if (indexes.size() == io.indexes.size()) return;
  if (io.features.compressed() != nullptr) io.features = io.features.ToDense();  // A few rows would be encoded anew.
  io.features = io.features.SelectRows(rows);
  io.indexes = std::move(indexes);
}

bool IsOutput(const NnetIo& io) { return io.name.starts_with("output"); }

NnetIo& MainOutput(Example& example) {
  for (NnetIo& io : example.io) {
    if (io.name == "output") return io;
  }
  Fail("it has no entry called 'output'");
}

// Returns false if there is no output at that frame. Without a frame, all are kept.
bool SelectFrames(const CopyEgsOptions& options, std::optional<int32_t> frame, Example& example) {
  TimeSpan outputs;
  for (NnetIo& io : example.io) {
    if (!IsOutput(io)) continue;
    if (frame) KeepTimes(io, {*frame, *frame});
    if (io.indexes.empty()) return false;
    outputs.Cover(io);
  }
  if (outputs.first > outputs.last) Fail("it has no entry called 'output'");
  TrimContext(options, static_cast<int32_t>(outputs.first), static_cast<int32_t>(outputs.last), example.io);
  return true;
}

std::optional<int32_t> RandomOutputFrame(const Example& example, Random& random) {
  const auto output = std::find_if(example.io.begin(), example.io.end(), IsOutput);
  if (output == example.io.end() || output->indexes.empty()) return std::nullopt;
  return output->indexes[random.Integer(0, static_cast<int32_t>(output->indexes.size()) - 1)].t;
}

}  // namespace

void CopyEgsOptions::Declare(Flags& flags) {
  constexpr int kLimit = 1'000'000;
  flags.Add(random, "random", "Choose the output table at random, not in turn");
  flags.Add(srand, "srand", "Random seed");
  flags.Add(keep_proportion, "keep-proportion", "Expected number of copies of each example").Between(0, kLimit);
  flags.Add(frame_shift, "frame-shift", "Frames to add to the times; i-vectors stay").Between(-kLimit, kLimit);
  flags.Add(left_context, "left-context", "If not negative, the input frames to keep before the first output");
  flags.Add(right_context, "right-context", "If not negative, the input frames to keep after the last output");
  flags.Add(weights, "weights", "Rspecifier of a factor on each example's supervision");
  flags.Add(outputs, "outputs", "Rspecifier of a new name for each example's output");
}

void ShiftTimes(std::span<NnetIo> list, int32_t shift) {
  for (NnetIo& io : list) {
    if (shift == 0 || io.name == "ivector") continue;
    for (Index& index : io.indexes) {
      if (__builtin_add_overflow(index.t, shift, &index.t)) Fail("damaged: a time in '{}' is out of range", io.name);
    }
  }
}

void TrimContext(const CopyEgsOptions& options, int32_t first_t, int32_t last_t, std::span<NnetIo> list) {
  for (NnetIo& io : list) {
    if (io.name != "input") continue;
    TimeSpan span;
    span.Cover(io);
    const int64_t left = first_t - span.first;
    const int64_t right = span.last - last_t;
    if (options.left_context >= 0) {
      if (left < options.left_context) Fail("--left-context is {}, but it has only {}", options.left_context, left);
      span.first += left - options.left_context;
    }
    if (options.right_context >= 0) {
      if (right < options.right_context)
        Fail("--right-context is {}, but it has only {}", options.right_context, right);
      span.last -= right - options.right_context;
    }
    KeepTimes(io, span);
  }
}

void ScaleOutput(Example& example, float weight) { MainOutput(example).features.Scale(weight); }
void RenameOutput(Example& example, const std::string& name) { MainOutput(example).name = name; }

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

void CopyFrameExamples(const CopyEgsOptions& options, const std::string& frame, const std::string& rspecifier,
                       std::span<const std::string> wspecifiers) {
  const std::optional<int32_t> fixed_frame = ParseNumber<int32_t>(frame);
  if (!fixed_frame && !frame.empty() && frame != "random") Fail("--frame={} must be an integer or 'random'", frame);
  const bool selects = !frame.empty() || options.left_context >= 0 || options.right_context >= 0;
  CopyExamples<Example>(options, rspecifier, wspecifiers, [&](Example& example, Random& random) {
    const std::optional<int32_t> chosen = frame == "random" ? RandomOutputFrame(example, random) : fixed_frame;
    if (selects && !SelectFrames(options, chosen, example)) return false;
    ShiftTimes(example.io, options.frame_shift);
    return true;
  });
}

}  // namespace doppio

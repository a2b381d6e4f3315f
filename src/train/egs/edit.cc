#include "train/egs/edit.h"

#include <algorithm>

#include "base/error.h"

namespace doppio::train {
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

}  // namespace

void ShiftTimes(std::span<NnetIo> list, int32_t shift) {
  for (NnetIo& io : list) {
    if (shift == 0 || io.name == "ivector") continue;
    for (Index& index : io.indexes) {
      if (__builtin_add_overflow(index.t, shift, &index.t)) Fail("damaged: a time in '{}' is out of range", io.name);
    }
  }
}

void TrimContext(const FrameEdits& options, int32_t first_t, int32_t last_t, std::span<NnetIo> list) {
  for (NnetIo& io : list) {
    if (io.name != "input") continue;
    TimeSpan span;
    span.Cover(io);
    const int64_t left = first_t - span.first;
    const int64_t right = span.last - last_t;
    if (options.left_context >= 0) {
      if (left < options.left_context)
        Fail(ErrorKind::kBadSetting, "`left_context` is {}, but it has only {}", options.left_context, left);
      span.first += left - options.left_context;
    }
    if (options.right_context >= 0) {
      if (right < options.right_context)
        Fail(ErrorKind::kBadSetting, "`right_context` is {}, but it has only {}", options.right_context, right);
      span.last -= right - options.right_context;
    }
    KeepTimes(io, span);
  }
}

void ScaleOutput(Example& example, float weight) { MainOutput(example).features.Scale(weight); }
void RenameOutput(Example& example, const std::string& name) { MainOutput(example).name = name; }

bool SelectFrames(const FrameEdits& options, std::optional<int32_t> frame, Example& example) {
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

}  // namespace doppio::train

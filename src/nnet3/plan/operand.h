// Turns parts of a descriptor into a matrix: a view of their source where that is possible, else copies into a buffer.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "nnet3/plan/frames.h"
#include "nnet3/plan/plan.h"

namespace doppio::nnet3 {

// A frame that takes nothing from a term.
inline constexpr int32_t kAbsent = std::numeric_limits<int32_t>::min();

// One name or constant of a descriptor, over all the frames of an operand.
struct Term {
  const Expression* leaf = nullptr;
  int32_t source = -1;  // An instance, or -1 for a constant.
  int32_t to_col = 0;
  std::vector<int32_t> frames;  // For each frame of the operand, the frame of the source, or kAbsent.
};

struct RunPair {
  Run from;
  Run to;
};

// Covers the present frames of [first, first + count) with few pairs of evenly spaced runs.
std::vector<RunPair> FindRuns(std::span<const int32_t> frames, int32_t first, int32_t count);

struct Operand {
  struct Part {
    int32_t first_col = 0;
    int32_t cols = 0;
    std::vector<Term> terms;
  };

  std::vector<Part> parts;
  int32_t frames = 0;
  int32_t cols = 0;

  // Where its value is. For a view, in the source's buffer.
  Slice value;
  int32_t view_of = -1;

  // Appends a part of a descriptor at the given times, which may be kAbsent. Instance i's frames are tracks[i].
  void Append(const FrameAnalysis& analysis, const std::vector<Track>& tracks, const Expression& part, int32_t x,
              std::span<const int32_t> times);

  // The only term, if the operand is an unscaled view of it; else null.
  const Term* AsView() const;
};

// The frames of its source that a term reads. The count is 0 unless it is everywhere present, and evenly spaced.
Run EvenRun(const Term& term);

// The columns and frames that a term reads, within a whole buffer of its source's values or derivatives.
Slice SliceOf(const Term& term, const Slice& source, Run frames);

}  // namespace doppio::nnet3

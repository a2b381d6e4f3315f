// A plan is data: buffers with their places in one workspace, and the commands that fill them. It holds no pointers and
// does not know the number of sequences, since every size is per sequence.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/function-ref.h"
#include "nnet3/graph/nnet.h"
#include "nnet3/plan/request.h"

namespace doppio::nnet3 {

// first, first + step, ...
struct Run {
  int32_t first = 0;
  int32_t count = 0;
  int32_t step = 1;

  // The elements of this run at the positions that `inner` lists.
  Run Select(Run inner) const { return {first + inner.first * step, inner.count, step * inner.step}; }
  bool operator==(const Run&) const = default;
};

// Some frames and columns of a buffer.
struct Slice {
  int32_t buffer = -1;
  Run frames;
  int32_t first_col = 0;
  int32_t cols = 0;

  bool empty() const { return buffer < 0; }
  Slice Frames(Run inner) const { return {buffer, frames.Select(inner), first_col, cols}; }
  Slice Cols(int32_t first, int32_t count) const { return {buffer, frames, first_col + first, count}; }
  bool operator==(const Slice&) const = default;
};

struct Buffer {
  int32_t frames = 0;
  int32_t cols = 0;
  int64_t offset = 0;  // In floats per sequence.
  ElementType type = ElementType::kFp32;

  int32_t row_floats() const { return type == ElementType::kBf16 ? cols / 2 : cols; }
};

// The frames of one instance of a node; or, for a component that reads a window, those of its input. With unequal
// lengths, each track has a mask.
struct Track {
  int32_t node = 0;
  int32_t instance = 0;
  bool of_input = false;
  std::vector<int32_t> times;
  int32_t x = 0;
};

// Consecutive frames of a track.
struct Rows {
  int32_t track = -1;
  int32_t first = 0;
  int32_t count = 0;
};

// A place where a component runs: once for a node, or once per step of a recurrence. Each has a memo.
struct Site {
  Rows rows;
  int32_t input_track = -1;
};

struct FillCommand {
  Slice out;
  float value = 0;
  bool add = false;
};

struct CopyCommand {
  Slice in;
  Slice out;
  float scale = 1;
  bool add = false;
};

struct ZeroPaddingCommand {
  Slice out;
  Rows rows;
};

struct PropagateCommand {
  int32_t site = 0;
  std::vector<Slice> in;
  Slice out;
};

struct BackpropCommand {
  int32_t site = 0;
  Slice in;
  Slice out;
  Slice out_deriv;
  Slice in_deriv;
  int32_t first_col = 0;
  bool add = false;
};

// The sites of a batch (re)normalization and of the neighbours that run in its passes; -1 for none.
struct FusedSites {
  int32_t rectifier = -1;
  int32_t norm = -1;
  int32_t dropout = -1;
};

struct FusedPropagateCommand {
  FusedSites sites;
  Slice in;
  Slice bypass;
  float bypass_scale = 0;
  Slice out;
  PropagateCommand product{-1};  // If it has a site, the affine layer that writes `in`, with this as its epilogue.
  bool again = false;            // In the backward pass, for a value that was not kept. The memos are ready then.
};

struct FusedBackpropCommand {
  FusedSites sites;
  Slice in;
  Slice out_deriv;
  Slice in_deriv;
};

struct GradientCommand {
  struct Use {
    std::vector<Slice> in;
    Slice out_deriv;
    Rows rows;  // For the mask. No track means none.
  };

  int32_t component = 0;
  std::vector<Use> uses;
  bool last = true;  // Of this component.
};

using Command = std::variant<FillCommand, CopyCommand, ZeroPaddingCommand, PropagateCommand, BackpropCommand,
                             FusedPropagateCommand, FusedBackpropCommand, GradientCommand>;

struct Plan {
  // In the order of the request. A slice is empty if it is not wanted, or is an input that nothing reads.
  struct Port {
    Slice value;
    Slice deriv;
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Track> tracks;
  std::vector<Site> sites;
  std::vector<Buffer> buffers;
  std::vector<Command> commands;
  size_t num_forward = 0;       // The backward pass is the rest.
  bool gradients_last = false;  // Whether nothing else comes after the first gradient.
  int64_t workspace_size = 0;   // In floats per sequence.

  Slice NewBuffer(int32_t frames, int32_t cols);
  bool IsWhole(const Slice& slice) const;
};

// The number of sequences decides only whether the request's limit on memory is passed. Activations and derivatives get
// the type where they can.
Plan MakePlan(const Nnet& nnet, const Request& request, int32_t sequences = 1, ElementType type = ElementType::kFp32);

// Visits the slices that are not empty.
void ForEachSlice(Command& command, FunctionRef<void(Slice&)> visit);
void ForEachSlice(const Command& command, FunctionRef<void(const Slice&)> visit);

// The node or component that a command works for, or "" for a copy; and what it does.
std::string SubjectOf(const Nnet& nnet, const Plan& plan, const Command& command);
std::string_view NameOf(const Command& command);

// One line per command.
std::string ToString(const Nnet& nnet, const Plan& plan);

}  // namespace doppio::nnet3

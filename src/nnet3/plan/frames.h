// Which frames of which nodes a request involves. One pass forward from the inputs finds those that are computable,
// and one pass back from the outputs those that are needed. The sets are exact, holes included, because batch
// statistics and natural gradient depend on them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/function-ref.h"
#include "nnet3/graph/nnet.h"
#include "nnet3/plan/request.h"

namespace doppio::nnet3 {

// A node at one value of the index x, which is nearly always 0.
struct Instance {
  int32_t node = 0;
  int32_t x = 0;
  int32_t input_x = 0;  // At which it reads its descriptor.
};

// One term of a descriptor's value: a frame of an instance, or a constant (instance -1).
struct Reading {
  const Expression* leaf = nullptr;
  int32_t instance = -1;
  int32_t t = 0;
};

class FrameAnalysis {
 public:
  // Does the forward pass.
  FrameAnalysis(const Nnet& nnet, const Request& request);

  // The backward pass. An output that is not computable is an Error that gives the context needed and present.
  void FindNeeded();

  // Those that the requested outputs can reach. The numbering depends only on the outputs' names.
  const std::vector<Instance>& instances() const { return instances_; }
  std::span<const int32_t> InstancesOf(int32_t node) const { return instances_of_[node]; }

  bool IsComputable(int32_t instance, int32_t t) const { return Has(instance, t, kComputable); }
  std::vector<int32_t> Needed(int32_t instance) const { return TimesWith(instance, kNeeded); }

  // The times at which the instance reads its descriptor.
  std::vector<int32_t> InputNeeded(int32_t instance) const { return TimesWith(instance, kInputNeeded); }

  // Visits what one part of an instance's descriptor adds up at a time where it is computable.
  void ForEachReading(const Expression& part, int32_t x, int32_t t, FunctionRef<void(const Reading&)> visit) const;

 private:
  enum Mark : uint8_t { kComputable = 1, kInputComputable = 2, kNeeded = 4, kInputNeeded = 8 };

  int32_t AddInstance(int32_t node, int32_t x);
  void AddSources(const Expression& e, int32_t x);
  void ChooseWindow();
  bool MarkComputable(int32_t instance, bool descending);
  bool OutputIsComputable(int32_t instance, int32_t t) const;
  bool IsComputable(const Expression& part, int32_t x, int32_t t) const;
  Reading Follow(const Expression& map, int32_t x, int32_t t) const;
  void Need(int32_t instance, int32_t t);
  void NeedInput(int32_t instance, int32_t t);
  [[noreturn]] void RefuseOutput(const Request::Io& output, int32_t t) const;

  // Calls visit on the times of the window within range, until it returns true.
  bool AnyInWindow(const InputPattern::Window& window, int32_t t, FunctionRef<bool(int32_t)> visit) const;

  bool Has(int32_t instance, int32_t t, Mark mark) const {
    return t >= begin_ && t < end_ && (marks_[Index(instance, t)] & mark) != 0;
  }
  size_t Index(int32_t instance, int32_t t) const {
    return static_cast<size_t>(instance) * (end_ - begin_) + (t - begin_);
  }
  std::vector<int32_t> TimesWith(int32_t instance, Mark mark) const;

  const Nnet& nnet_;
  const Request& request_;
  std::vector<Instance> instances_;
  std::vector<std::vector<int32_t>> instances_of_;

  // All times that can matter lie in [begin_, end_).
  int32_t begin_ = 0;
  int32_t end_ = 0;
  std::vector<uint8_t> marks_;
  std::vector<std::pair<int32_t, int32_t>> pending_;  // Needed (instance, t) whose inputs are not marked yet.
};

}  // namespace doppio::nnet3

#include "nnet3/plan/frames.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/memory-limit.h"
#include "nnet3/plan/time-context.h"

namespace doppio::nnet3 {
namespace {

using Kind = Expression::Kind;

constexpr size_t kMostCopies = 256;  // Of one node, at different x.
constexpr int32_t kMostFramesTried = 1000;
constexpr int64_t kLatestTime = 1 << 28;

}  // namespace

FrameAnalysis::FrameAnalysis(const Nnet& nnet, const Request& request)
    : nnet_(nnet), request_(request), instances_of_(nnet.nodes().size()) {
  for (const Request::Io& output : request.outputs) AddInstance(nnet.NodeIndex(output.name, Node::Kind::kOutput), 0);
  for (size_t i = 0; i < instances_.size(); ++i) {  // NOLINT(modernize-loop-convert): the list grows.
    const Instance instance = instances_[i];
    const InputPattern& pattern = nnet.PatternOf(instance.node);
    if (pattern.offsets.empty() && !pattern.window) continue;
    for (const Expression& part : nnet.nodes()[instance.node].input) AddSources(part, instance.input_x);
  }
  ChooseWindow();

  for (const Request::Io& input : request.inputs) {
    for (const int32_t instance : InstancesOf(nnet.NodeIndex(input.name, Node::Kind::kInput))) {
      if (instances_[instance].x != 0) continue;
      for (const int32_t t : input.times) marks_[Index(instance, t)] |= kComputable;
    }
  }
  for (const Stage& stage : nnet.stages()) {
    // Only Failover makes a frame's computability depend on another of the same recurrence, in either direction.
    for (bool changed = true, descending = false; changed; descending = !descending) {
      changed = false;
      for (const int32_t node : stage.nodes) {
        for (const int32_t instance : InstancesOf(node)) changed |= MarkComputable(instance, descending);
      }
      changed &= stage.recurrent;
    }
  }
}

int32_t FrameAnalysis::AddInstance(int32_t node, int32_t x) {
  std::vector<int32_t>& copies = instances_of_[node];
  for (const int32_t instance : copies) {
    if (instances_[instance].x == x) return instance;
  }
  if (copies.size() == kMostCopies) {
    Fail("{} is read at more than {} values of the index x", Describe(nnet_.nodes()[node]), kMostCopies);
  }
  copies.push_back(static_cast<int32_t>(instances_.size()));
  instances_.push_back({node, x, FloorDiv(x, nnet_.PatternOf(node).x_divisor)});
  return copies.back();
}

void FrameAnalysis::AddSources(const Expression& e, int32_t x) {
  if (e.kind == Kind::kName) AddInstance(e.node, x);
  for (const Expression& arg : e.args) AddSources(arg, e.kind == Kind::kReplaceX ? e.number : x + e.x_offset);
}

void FrameAnalysis::ChooseWindow() {
  int64_t first = kLatestTime;
  int64_t last = -kLatestTime;
  const auto include = [&](int64_t t) {
    if (std::abs(t) > kLatestTime) Fail("the frame index {} is beyond the limit of {}", t, kLatestTime);
    first = std::min(first, t);
    last = std::max(last, t);
  };
  for (const auto* list : {&request_.inputs, &request_.outputs}) {
    for (const Request::Io& io : *list) {
      if (io.times.empty()) Fail("there are no frames for '{}'", io.name);
      include(io.times.front());
      include(io.times.back());
    }
  }
  for (const Instance& instance : instances_) {
    ForEachExpression(nnet_.nodes()[instance.node].input, [&](const Expression& e) {
      if (e.kind == Kind::kReplaceT) include(e.number);
    });
  }
  // Nothing finite gets further than reach() from those. Whatever is needed in the second margin would never end.
  const int64_t margin = 2 * int64_t{nnet_.reach()} + 1;
  begin_ = static_cast<int32_t>(first - margin);
  end_ = static_cast<int32_t>(std::max(first, last) + margin + 1);
  CheckMemoryFor(static_cast<double>(instances_.size()) * (end_ - begin_));
  marks_.assign(instances_.size() * (end_ - begin_), 0);
}

Reading FrameAnalysis::Follow(const Expression& map, int32_t x, int32_t t) const {
  const Expression* e = &map;
  while (e->kind != Kind::kName) {
    if (e->kind == Kind::kOffset) t += e->number;
    if (e->kind == Kind::kRound) t -= FloorMod(t, e->number);
    if (e->kind == Kind::kReplaceT) t = e->number;
    x = e->kind == Kind::kReplaceX ? e->number : x + e->x_offset;
    e = &e->args[e->kind == Kind::kSwitch ? FloorMod(t, static_cast<int32_t>(e->args.size())) : 0];
  }
  const int32_t* instance = instances_of_[e->node].data();
  while (instances_[*instance].x != x) ++instance;
  return {e, *instance, t};
}

bool FrameAnalysis::IsComputable(const Expression& part, int32_t x, int32_t t) const {
  if (part.IsMap()) {
    const Reading reading = Follow(part, x, t);
    return IsComputable(reading.instance, reading.t);
  }
  if (part.kind == Kind::kSum) return IsComputable(part.args[0], x, t) && IsComputable(part.args[1], x, t);
  if (part.kind == Kind::kFailover) return IsComputable(part.args[0], x, t) || IsComputable(part.args[1], x, t);
  return true;
}

void FrameAnalysis::ForEachReading(const Expression& part, int32_t x, int32_t t,
                                   FunctionRef<void(const Reading&)> visit) const {
  if (part.IsMap()) return visit(Follow(part, x, t));
  if (part.kind == Kind::kConst) return visit({&part});
  const bool first = part.kind == Kind::kSum || IsComputable(part.args[0], x, t);
  if (first) ForEachReading(part.args[0], x, t, visit);
  if (part.kind == Kind::kSum || (part.kind == Kind::kFailover && !first)) ForEachReading(part.args[1], x, t, visit);
}

bool FrameAnalysis::AnyInWindow(const InputPattern::Window& window, int32_t t, FunctionRef<bool(int32_t)> visit) const {
  const int32_t anchor = t - FloorMod(t, window.period);
  int32_t next = anchor + window.first;
  if (next < begin_) next += RoundUp(begin_ - next, window.step);
  for (; next <= std::min(anchor + window.last, end_ - 1); next += window.step) {
    if (visit(next)) return true;
  }
  return false;
}

bool FrameAnalysis::OutputIsComputable(int32_t instance, int32_t t) const {
  const InputPattern& pattern = nnet_.PatternOf(instances_[instance].node);
  for (const int32_t offset : pattern.offsets) {
    if (Has(instance, t + offset, kInputComputable)) continue;
    if (std::count(pattern.optional_offsets.begin(), pattern.optional_offsets.end(), offset) == 0) return false;
  }
  if (!pattern.window || !pattern.offsets.empty()) return true;
  if (pattern.window->only_at_anchors && FloorMod(t, pattern.window->period) != 0) return false;
  return AnyInWindow(*pattern.window, t, [&](int32_t time) { return Has(instance, time, kInputComputable); });
}

// Returns whether any mark is new.
bool FrameAnalysis::MarkComputable(int32_t instance, bool descending) {
  const int32_t node = instances_[instance].node;
  const int32_t x = instances_[instance].input_x;
  if (nnet_.nodes()[node].kind == Node::Kind::kInput) return false;
  const Descriptor& input = nnet_.nodes()[node].input;
  const InputPattern& pattern = nnet_.PatternOf(node);
  const bool same_frame = !pattern.window && pattern.offsets == std::vector<int32_t>{0};
  bool changed = false;
  for (int32_t i = begin_; i < end_ && (pattern.window || !pattern.offsets.empty()); ++i) {
    const int32_t t = descending ? begin_ + end_ - 1 - i : i;
    uint8_t& marks = marks_[Index(instance, t)];
    bool computable = (marks & kInputComputable) == 0;
    for (const Expression& part : input) computable = computable && IsComputable(part, x, t);
    if (computable) marks |= same_frame ? kInputComputable | kComputable : kInputComputable;
    changed |= computable;
  }
  for (int32_t t = begin_; t < end_ && !same_frame; ++t) {
    if (OutputIsComputable(instance, t)) marks_[Index(instance, t)] |= kComputable;
  }
  return changed;
}

void FrameAnalysis::Need(int32_t instance, int32_t t) {
  if (Has(instance, t, kNeeded)) return;
  if (t <= begin_ + nnet_.reach() || t >= end_ - 1 - nnet_.reach()) {
    Fail("{} is needed at ever more distant frames: no input brings its recurrence or window to an end",
         Describe(nnet_.nodes()[instances_[instance].node]));
  }
  marks_[Index(instance, t)] |= kNeeded;
  pending_.emplace_back(instance, t);
}

void FrameAnalysis::NeedInput(int32_t instance, int32_t t) {
  if (!Has(instance, t, kInputComputable) || Has(instance, t, kInputNeeded)) return;
  marks_[Index(instance, t)] |= kInputNeeded;
  for (const Expression& part : nnet_.nodes()[instances_[instance].node].input) {
    ForEachReading(part, instances_[instance].input_x, t, [&](const Reading& reading) {
      if (reading.instance >= 0) Need(reading.instance, reading.t);
    });
  }
}

void FrameAnalysis::FindNeeded() {
  for (const Request::Io& output : request_.outputs) {
    const int32_t instance = InstancesOf(nnet_.NodeIndex(output.name, Node::Kind::kOutput))[0];
    for (const int32_t t : output.times) {
      if (!IsComputable(instance, t)) RefuseOutput(output, t);
      Need(instance, t);
    }
  }
  while (!pending_.empty()) {
    const int32_t instance = pending_.back().first;
    const int32_t t = pending_.back().second;
    pending_.pop_back();
    const InputPattern& pattern = nnet_.PatternOf(instances_[instance].node);
    if (!pattern.window) {
      for (const int32_t offset : pattern.offsets) NeedInput(instance, t + offset);
    } else if (!pattern.window->IsWholeSequence() || !Has(instance, t, kInputNeeded)) {
      AnyInWindow(*pattern.window, t, [&](int32_t time) {
        NeedInput(instance, time);
        return false;
      });
    }
  }
}

void FrameAnalysis::RefuseOutput(const Request::Io& output, int32_t t) const {
  const Request::Io* features = nullptr;
  for (const Instance& instance : instances_) {
    const Node& node = nnet_.nodes()[instance.node];
    if (node.kind != Node::Kind::kInput) continue;
    const auto given = std::find_if(request_.inputs.begin(), request_.inputs.end(),
                                    [&](const Request::Io& io) { return io.name == node.name; });
    if (given == request_.inputs.end()) Fail("the network needs the input '{}', which is not supplied", node.name);
    if (node.name == "input") features = &*given;
  }
  if (features == nullptr || !IsSimple(nnet_))
    Fail("the inputs are not enough to compute '{}' at t = {}", output.name, t);
  const TimeContext needed = ComputeContext(nnet_);
  const TimeContext present{output.times.front() - features->times.front(),
                            features->times.back() - output.times.back()};
  if (present.left >= needed.left && present.right >= needed.right) {  // A window needs more than its context says.
    Request longer = request_;
    std::vector<int32_t>& times = longer.inputs[features - request_.inputs.data()].times;
    const int32_t instance = InstancesOf(nnet_.NodeIndex(output.name, Node::Kind::kOutput))[0];
    for (int32_t added = 0; added < std::min(nnet_.reach(), kMostFramesTried); ++added) {
      times.push_back(times.back() + 1);
      if (!FrameAnalysis(nnet_, longer).IsComputable(instance, t)) continue;
      Fail("the input is too short to compute '{}' at t = {}: it has {} frames, and at least {} are needed",
           output.name, t, features->times.size(), times.size());
    }
    Fail("the inputs are not enough to compute '{}' at t = {}", output.name, t);
  }
  Fail(
      "too little context to compute '{}' at t = {}: the network needs {} frames on the left and {} on the right, "
      "but the input has {} and {}",
      output.name, t, needed.left, needed.right, present.left, present.right);
}

std::vector<int32_t> FrameAnalysis::TimesWith(int32_t instance, Mark mark) const {
  std::vector<int32_t> times;
  for (int32_t t = begin_; t < end_; ++t) {
    if ((marks_[Index(instance, t)] & mark) != 0) times.push_back(t);
  }
  return times;
}

}  // namespace doppio::nnet3

// A plan in the making: what the passes of MakePlan hand to one another.
#pragma once

#include <vector>

#include "nnet3/plan/frames.h"
#include "nnet3/plan/operand.h"
#include "nnet3/plan/plan.h"

namespace doppio::nnet3 {

// A batch (re)normalization with the neighbours that share its passes, as instances; -1 for none.
struct Fusion {
  int32_t rectifier = -1;
  int32_t norm = -1;
  int32_t dropout = -1;
  Term bypass;  // No source if there is none.

  int32_t first() const { return rectifier >= 0 ? rectifier : norm; }
};

// How one instance is computed. Its frames are the plan's track of the same number.
struct Work {
  // Some of its frames, with their input. There is one group, unless interleaving a few makes every operand a view.
  struct Group {
    Run frames;
    std::vector<Operand> operands;
  };

  std::vector<Group> groups;
  Slice value;
  int32_t input_track = -1;
  Fusion fusion;          // If it is the last node of one.
  bool absorbed = false;  // If it is an earlier one, and so has no value of its own.
};

// One call of a component, or the gathering of an output.
struct Step {
  Rows rows;  // The track is the instance.
  bool recurrent = false;
  int32_t site = -1;
  FusedSites fused;
};

// `to` may take the storage of `from`, if that ends with the command at which `to` begins.
struct InPlaceHint {
  size_t command = 0;
  int32_t from = 0;
  int32_t to = 0;
};

struct Draft {
  const Nnet& nnet;
  const Request& request;
  FrameAnalysis frames;
  Plan plan = {};
  std::vector<Work> work = {};
  std::vector<Step> steps = {};
  std::vector<InPlaceHint> hints = {};

  const Node& NodeOf(int32_t instance) const { return nnet.nodes()[frames.instances()[instance].node]; }
  int32_t FramesOf(int32_t track) const { return static_cast<int32_t>(plan.tracks[track].times.size()); }

  // Null for an input or output node.
  const Component* ComponentOf(int32_t instance) const {
    return NodeOf(instance).component < 0 ? nullptr : &nnet.component(NodeOf(instance).component);
  }

  // The instance of an input or output node at x = 0, or -1.
  int32_t PortOf(const std::string& name, Node::Kind kind) const;

  // The pieces of an instance's input at these output times: one for each offset and part, or all in one. An input time
  // that is not in `only`, if that is given, reads as zeros.
  std::vector<Operand> Pieces(int32_t instance, std::span<const int32_t> times,
                              const std::vector<int32_t>* only = nullptr) const;

  // Gives the operand its place: the source's buffer for a view, else one of its own.
  void Place(Operand& operand);

  // Emits the copies that fill some frames of an operand that is not a view.
  void Gather(const Operand& operand, int32_t first, int32_t count);

  void ZeroPadding(const Slice& slice, Rows rows);

  // About the command that is emitted next.
  void HintInPlace(const Slice& from, const Slice& to);
};

// The passes, in order.
void FindFusions(Draft& draft);
void ScheduleSteps(Draft& draft);
void PlanForward(Draft& draft);
void PlanBackward(Draft& draft);
void ChooseBf16Buffers(Draft& draft);  // Optional.
void PlaceBuffers(Draft& draft);

// Optional, and at most one of them. They place the buffers again, and the first does nothing if they would then need
// more than so many floats per sequence.
void PutGradientsLast(Draft& draft, int64_t most_floats);
void RecomputeValues(Draft& draft);

}  // namespace doppio::nnet3

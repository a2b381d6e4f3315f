#include "nnet3/plan/draft.h"

#include <algorithm>

#include "base/error.h"

namespace doppio::nnet3 {
namespace {

// A product per piece pays only if the pieces are about this wide; narrower ones are first copied side by side. Two
// or three may be the taps of a convolution, which pays sooner.
constexpr int32_t NarrowestPiece(size_t pieces) { return pieces <= 3 ? 32 : 48; }

// Padding reads as zeros, which is what IfDefined gives for a single missing frame. Other choices would have to be made
// for each sequence.
void CheckUnequalLengths(const Draft& draft) {
  for (int32_t instance = 0; instance < std::ssize(draft.work); ++instance) {
    const Node& node = draft.NodeOf(instance);
    if (!draft.nnet.PatternOf(draft.frames.instances()[instance].node).optional_offsets.empty() &&
        (node.input.size() > 1 || !node.input[0].IsMap())) {
      Fail("{}: optional time offsets of {} need the sequences of a minibatch to be equally long", Describe(node),
           ToString(node.input));
    }
    ForEachExpression(draft.NodeOf(instance).input, [&](const Expression& e) {
      if (e.kind == Expression::Kind::kFailover || (e.kind == Expression::Kind::kIfDefined && !e.args[0].IsMap())) {
        Fail("{}: {} needs the sequences of a minibatch to be equally long", Describe(draft.NodeOf(instance)),
             ToString(e));
      }
    });
  }
}

void AddTracks(Draft& draft) {
  const std::vector<Instance>& instances = draft.frames.instances();
  draft.work.resize(instances.size());
  for (int32_t i = 0; i < std::ssize(instances); ++i)
    draft.plan.tracks.push_back({instances[i].node, i, false, draft.frames.Needed(i), instances[i].x});
  for (int32_t i = 0; i < std::ssize(instances); ++i) {
    if (!draft.nnet.PatternOf(instances[i].node).window) continue;
    draft.work[i].input_track = static_cast<int32_t>(draft.plan.tracks.size());
    draft.plan.tracks.push_back({instances[i].node, i, true, draft.frames.InputNeeded(i)});
  }
  for (const Request::Io& input : draft.request.inputs) {
    const int32_t instance = draft.PortOf(input.name, Node::Kind::kInput);
    if (instance >= 0) draft.plan.tracks[instance].times = input.times;
  }
}

}  // namespace

int32_t Draft::PortOf(const std::string& name, Node::Kind kind) const {
  for (const int32_t instance : frames.InstancesOf(nnet.NodeIndex(name, kind))) {
    if (frames.instances()[instance].x == 0) return instance;
  }
  return -1;
}

std::vector<Operand> Draft::Pieces(int32_t instance, std::span<const int32_t> times,
                                   const std::vector<int32_t>* only) const {
  const int32_t x = frames.instances()[instance].input_x;
  const Descriptor& parts = NodeOf(instance).input;
  const InputPattern& pattern = nnet.PatternOf(frames.instances()[instance].node);
  const std::vector<int32_t> present =
      pattern.optional_offsets.empty() ? std::vector<int32_t>() : frames.InputNeeded(instance);
  if (only == nullptr && !present.empty()) only = &present;
  const Component* component = ComponentOf(instance);
  const bool spliced = component != nullptr && component->traits().spliced;
  std::vector<Operand> pieces;
  bool open = false;  // Whether the last piece may take another part.
  for (const int32_t offset : pattern.window ? std::vector<int32_t>{0} : pattern.offsets) {
    std::vector<int32_t> shifted(times.begin(), times.end());
    for (int32_t& t : shifted) {
      t += offset;
      if (only != nullptr && !std::binary_search(only->begin(), only->end(), t)) t = kAbsent;
    }
    for (const Expression& part : parts) {
      const bool alone = spliced && part.dim >= NarrowestPiece(pattern.offsets.size() * parts.size());
      if (alone || !open) pieces.emplace_back();
      pieces.back().Append(frames, plan.tracks, part, x, shifted);
      open = !alone;
    }
  }
  return pieces;
}

void Draft::Place(Operand& operand) {
  const Term* term = operand.AsView();
  operand.view_of = term != nullptr ? term->source : -1;
  operand.value = term != nullptr ? SliceOf(*term, work[term->source].value, EvenRun(*term))
                                  : plan.NewBuffer(operand.frames, operand.cols);
}

void Draft::Gather(const Operand& operand, int32_t first, int32_t count) {
  if (operand.view_of >= 0) return;
  for (const Operand::Part& part : operand.parts) {
    const Slice target = operand.value.Cols(part.first_col, part.cols);
    bool add = part.terms.empty() ||
               std::count(&part.terms[0].frames[first], &part.terms[0].frames[first] + count, kAbsent) > 0;
    if (add) plan.commands.emplace_back(FillCommand{target.Frames({first, count})});
    for (const Term& term : part.terms) {
      for (const RunPair& run : FindRuns(term.frames, first, count)) {
        if (term.source < 0) {
          plan.commands.emplace_back(FillCommand{target.Frames(run.to), term.leaf->value, add});
        } else {
          const Slice source = SliceOf(term, work[term.source].value, run.from);
          plan.commands.emplace_back(CopyCommand{source, target.Frames(run.to), term.leaf->value, add});
        }
      }
      add = true;
    }
  }
}

void Draft::ZeroPadding(const Slice& slice, Rows rows) {
  if (request.unequal_lengths) plan.commands.emplace_back(ZeroPaddingCommand{slice, rows});
}

void Draft::HintInPlace(const Slice& from, const Slice& to) {
  if (from.buffer != to.buffer && plan.IsWhole(from) && plan.IsWhole(to) && from.cols == to.cols) {
    hints.push_back({plan.commands.size(), from.buffer, to.buffer});
  }
}

Plan MakePlan(const Nnet& nnet, const Request& request, int32_t sequences, ElementType type) {
  Draft draft{nnet, request, FrameAnalysis(nnet, request)};
  draft.frames.FindNeeded();
  AddTracks(draft);
  if (request.unequal_lengths) CheckUnequalLengths(draft);
  if (request.fuse) FindFusions(draft);
  ScheduleSteps(draft);
  PlanForward(draft);
  PlanBackward(draft);
  if (type == ElementType::kBf16) ChooseBf16Buffers(draft);
  PlaceBuffers(draft);
  const int64_t most_floats = request.recompute_above / (std::max(sequences, 1) * int64_t{sizeof(float)});
  if (request.gradient && draft.plan.workspace_size > most_floats) {
    RecomputeValues(draft);
  } else if (request.gradients_last) {
    PutGradientsLast(draft, most_floats);
  }
  return std::move(draft.plan);
}

}  // namespace doppio::nnet3

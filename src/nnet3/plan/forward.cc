// The commands of the forward pass.

#include <algorithm>

#include "base/integer-math.h"
#include "nnet3/component/affine.h"
#include "nnet3/plan/draft.h"

namespace doppio::nnet3 {
namespace {

// Frames with regular holes, such as two of every three, are a few interleaved runs.
std::vector<Work::Group> InterleavedGroups(const Draft& draft, int32_t instance, int32_t period) {
  const std::vector<int32_t>& times = draft.plan.tracks[instance].times;
  std::vector<Work::Group> groups;
  for (int32_t phase = 0; phase < period; ++phase) {
    const Run frames{phase, CeilDiv(draft.FramesOf(instance) - phase, period), period};
    std::vector<int32_t> own(frames.count);
    for (int32_t i = 0; i < frames.count; ++i) own[i] = times[phase + i * period];
    groups.push_back({frames, draft.Pieces(instance, own)});
  }
  return groups;
}

bool AllViews(const std::vector<Work::Group>& groups) {
  return std::all_of(groups.begin(), groups.end(), [](const Work::Group& group) {
    return std::all_of(group.operands.begin(), group.operands.end(),
                       [](const Operand& o) { return o.AsView() != nullptr; });
  });
}

std::vector<Work::Group> ChooseGroups(const Draft& draft, const Step& step) {
  const int32_t instance = step.rows.track;
  const Work& work = draft.work[instance];
  if (work.input_track >= 0) {
    return {{{0, draft.FramesOf(instance)}, draft.Pieces(instance, draft.plan.tracks[work.input_track].times)}};
  }
  std::vector<Work::Group> whole = InterleavedGroups(draft, work.fusion.norm >= 0 ? work.fusion.first() : instance, 1);
  const Component* component = draft.ComponentOf(instance);
  if (component == nullptr || !component->traits().spliced || step.recurrent || draft.request.unequal_lengths ||
      AllViews(whole)) {
    return whole;
  }
  constexpr int32_t kMostGroups = 3;
  constexpr int32_t kFewestFrames = 4;
  for (int32_t period = 2; period <= kMostGroups && period * kFewestFrames <= step.rows.count; ++period) {
    std::vector<Work::Group> groups = InterleavedGroups(draft, instance, period);
    if (AllViews(groups)) return groups;
  }
  return whole;
}

int32_t AddSite(Draft& draft, int32_t instance, Rows rows) {
  if (instance < 0) return -1;
  draft.plan.sites.push_back({{instance, rows.first, rows.count}, draft.work[instance].input_track});
  return static_cast<int32_t>(draft.plan.sites.size()) - 1;
}

// If the commands end with an affine layer that writes just the fused one's input, takes that into it. Returns whether
// the zeroing of its padding went too.
bool TakeProduct(Draft& draft, FusedPropagateCommand& fused) {
  std::vector<Command>& commands = draft.plan.commands;
  const size_t count = draft.request.unequal_lengths ? 2 : 1;
  if (commands.size() < count || fused.bypass.buffer == fused.in.buffer || !draft.plan.IsWhole(fused.in)) return false;
  const auto* product = std::get_if<PropagateCommand>(&commands[commands.size() - count]);
  if (product == nullptr || product->out != fused.in) return false;
  const int32_t instance = draft.plan.sites[product->site].rows.track;
  if (dynamic_cast<const AffineFamily*>(draft.ComponentOf(instance)) == nullptr) return false;
  fused.product = *product;
  commands.resize(commands.size() - count);
  return count == 2;
}

void EmitFused(Draft& draft, Step& step) {
  const Work& work = draft.work[step.rows.track];
  const Fusion& fusion = work.fusion;
  step.fused = {AddSite(draft, fusion.rectifier, step.rows), AddSite(draft, fusion.norm, step.rows),
                AddSite(draft, fusion.dropout, step.rows)};
  FusedPropagateCommand command{.sites = step.fused, .in = work.groups[0].operands[0].value, .out = work.value};
  if (fusion.bypass.source >= 0) {
    command.bypass = SliceOf(fusion.bypass, draft.work[fusion.bypass.source].value, EvenRun(fusion.bypass));
    command.bypass_scale = fusion.bypass.leaf->value;
  }
  const bool padded = TakeProduct(draft, command);
  if (command.bypass.buffer != command.in.buffer) draft.HintInPlace(command.in, command.out);
  draft.plan.commands.emplace_back(command);
  if (padded) draft.ZeroPadding(command.in, draft.plan.sites[command.product.site].rows);
}

void EmitPropagate(Draft& draft, Step& step) {
  const Work& work = draft.work[step.rows.track];
  step.site = AddSite(draft, step.rows.track, step.rows);
  for (const Work::Group& group : work.groups) {
    const Run frames = step.recurrent ? Run{step.rows.first, step.rows.count} : group.frames;
    PropagateCommand command{.site = step.site, .out = work.value.Frames(frames)};
    for (const Operand& operand : group.operands) {
      command.in.push_back(step.recurrent ? operand.value.Frames(frames) : operand.value);
    }
    if (draft.ComponentOf(step.rows.track)->traits().in_place) draft.HintInPlace(command.in[0], command.out);
    draft.plan.commands.emplace_back(std::move(command));
  }
}

void EmitStep(Draft& draft, Step& step) {
  const int32_t instance = step.rows.track;
  Work& work = draft.work[instance];
  if (work.groups.empty()) {
    work.groups = ChooseGroups(draft, step);
    for (Work::Group& group : work.groups) {
      for (Operand& operand : group.operands) draft.Place(operand);
    }
  }
  for (const Operand& operand : work.groups[0].operands) {
    draft.Gather(operand, step.rows.first, step.recurrent ? step.rows.count : operand.frames);
    if (work.input_track >= 0 && operand.view_of < 0)
      draft.ZeroPadding(operand.value, {work.input_track, 0, operand.frames});
  }
  if (draft.ComponentOf(instance) == nullptr) {
    work.value = work.groups[0].operands[0].value;
    return;
  }
  (work.fusion.norm >= 0 ? EmitFused : EmitPropagate)(draft, step);
  draft.ZeroPadding(work.value.Frames({step.rows.first, step.rows.count}), step.rows);
}

}  // namespace

void PlanForward(Draft& draft) {
  for (int32_t instance = 0; instance < std::ssize(draft.work); ++instance) {
    const Node& node = draft.NodeOf(instance);
    if (node.kind == Node::Kind::kOutput || draft.work[instance].absorbed || draft.FramesOf(instance) == 0) continue;
    draft.work[instance].value = draft.plan.NewBuffer(draft.FramesOf(instance), node.dim);
    if (node.kind == Node::Kind::kInput)
      draft.ZeroPadding(draft.work[instance].value, {instance, 0, draft.FramesOf(instance)});
  }
  for (Step& step : draft.steps) EmitStep(draft, step);
  draft.plan.num_forward = draft.plan.commands.size();

  for (const Request::Io& input : draft.request.inputs) {
    const int32_t instance = draft.PortOf(input.name, Node::Kind::kInput);
    draft.plan.inputs.push_back({instance >= 0 ? draft.work[instance].value : Slice()});
  }
  for (const Request::Io& output : draft.request.outputs) {
    draft.plan.outputs.push_back({draft.work[draft.PortOf(output.name, Node::Kind::kOutput)].value});
  }
}

}  // namespace doppio::nnet3

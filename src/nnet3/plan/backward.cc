// The commands of the backward pass: the steps in reverse, each the exact adjoint of its forward commands.

#include <algorithm>
#include <numeric>
#include <utility>

#include "nnet3/component/updatable-component.h"
#include "nnet3/graph/reversal.h"
#include "nnet3/plan/draft.h"

namespace doppio::nnet3 {
namespace {

void ForEachTerm(const Operand& operand, FunctionRef<void(const Term&)> visit) {
  for (const Operand::Part& part : operand.parts) {
    for (const Term& term : part.terms) {
      if (term.source >= 0) visit(term);
    }
  }
}

Run Intersection(Run a, Run b) {
  const int32_t first = std::max(a.first, b.first);
  return {first, std::max(std::min(a.first + a.count, b.first + b.count) - first, 0)};
}

class BackwardPlanner {
 public:
  explicit BackwardPlanner(Draft& draft)
      : draft_(draft),
        plan_(draft.plan),
        reversals_(FindOpenReversals(draft.nnet)),
        wanted_(draft.work.size()),
        derivs_(draft.work.size()),
        operand_derivs_(draft.work.size()),
        steps_left_(draft.nnet.NumComponents()),
        users_(draft.nnet.NumComponents()) {}

  void EmitAll() {
    FindWanted();
    for (size_t i = 0; i < plan_.outputs.size(); ++i) {
      const Request::Io& output = draft_.request.outputs[i];
      if (!output.deriv) continue;
      const int32_t instance = draft_.PortOf(output.name, Node::Kind::kOutput);
      plan_.outputs[i].deriv = derivs_[instance] = NewDeriv(instance);
    }
    for (const Step& step : draft_.steps) {
      if (Trainable(step.rows.track) != nullptr) ++steps_left_[draft_.NodeOf(step.rows.track).component];
    }
    std::for_each(draft_.steps.rbegin(), draft_.steps.rend(), [&](const Step& step) { EmitStep(step); });
    for (size_t i = 0; i < plan_.inputs.size(); ++i) {
      const Request::Io& input = draft_.request.inputs[i];
      if (!input.deriv || plan_.inputs[i].value.empty()) continue;
      const int32_t instance = draft_.PortOf(input.name, Node::Kind::kInput);
      plan_.inputs[i].deriv = ZeroedDeriv(instance);
      Complete({instance, 0, draft_.FramesOf(instance)});
    }
  }

 private:
  const UpdatableComponent* Trainable(int32_t instance) const {
    const auto* updatable = dynamic_cast<const UpdatableComponent*>(draft_.ComponentOf(instance));
    return draft_.request.gradient && updatable != nullptr && updatable->learning().learning_rate != 0 ? updatable
                                                                                                       : nullptr;
  }

  bool IsWanted(const Operand& operand) const {
    bool wanted = false;
    ForEachTerm(operand, [&](const Term& term) { wanted = wanted || wanted_[term.source]; });
    return wanted;
  }

  // A derivative is wanted at a node that depends on something trainable, or on an input whose derivative is asked for.
  void FindWanted() {
    for (const Request::Io& input : draft_.request.inputs) {
      const int32_t instance = draft_.PortOf(input.name, Node::Kind::kInput);
      if (instance >= 0) wanted_[instance] = input.deriv;
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (const Step& step : draft_.steps) {
        const int32_t instance = step.rows.track;
        if (wanted_[instance]) continue;
        const Work& work = draft_.work[instance];
        bool wanted =
            Trainable(instance) != nullptr || (work.fusion.bypass.source >= 0 && wanted_[work.fusion.bypass.source]);
        for (const Work::Group& group : work.groups) {
          for (const Operand& operand : group.operands) wanted = wanted || IsWanted(operand);
        }
        wanted_[instance] = wanted;
        changed |= wanted;
      }
    }
  }

  Slice NewDeriv(int32_t instance) { return plan_.NewBuffer(draft_.FramesOf(instance), draft_.NodeOf(instance).dim); }

  Slice ZeroedDeriv(int32_t instance) {
    if (derivs_[instance].empty()) plan_.commands.emplace_back(FillCommand{derivs_[instance] = NewDeriv(instance)});
    return derivs_[instance];
  }

  // Where a term's derivative goes. The first to arrive at a node overwrites, so that only the frames it leaves out
  // have to be zeroed; later ones add.
  struct Target {
    Slice slice;
    bool add = true;
  };

  bool CanOverwrite(const Term& term, Run frames) const {
    return derivs_[term.source].empty() && frames.step != 0 && term.leaf->dim == draft_.NodeOf(term.source).dim;
  }

  Target TargetOf(const Term& term, Run frames) {
    if (!CanOverwrite(term, frames)) return {SliceOf(term, ZeroedDeriv(term.source), frames)};
    const Slice whole = derivs_[term.source] = NewDeriv(term.source);
    std::vector<int32_t> left_out(whole.frames.count, 0);
    for (int32_t i = 0; i < frames.count; ++i) left_out[frames.first + i * frames.step] = kAbsent;
    for (const RunPair& run : FindRuns(left_out, 0, whole.frames.count)) {
      plan_.commands.emplace_back(FillCommand{whole.Frames(run.to)});
    }
    return {whole.Frames(frames), false};
  }

  void Send(const Term& term, const Slice& deriv, Run source_frames) {
    if (!wanted_[term.source]) return;
    const Target target = TargetOf(term, source_frames);
    if (!target.add) draft_.HintInPlace(deriv, target.slice);
    plan_.commands.emplace_back(CopyCommand{deriv, target.slice, term.leaf->value, target.add});
  }

  // The adjoint of Draft::Gather.
  void Scatter(const Operand& operand, const Slice& deriv, Run frames) {
    ForEachTerm(operand, [&](const Term& term) {
      for (const RunPair& run : FindRuns(term.frames, frames.first, frames.count)) {
        Send(term, deriv.Frames(run.to).Cols(term.to_col, term.leaf->dim), run.from);
      }
    });
  }

  // The frames of a track that lie between the limits on derivatives. Where time runs backward, those would cut off the
  // wrong end.
  Run Untruncated(int32_t track) const {
    if (reversals_[plan_.tracks[track].node] >= 0) return {0, draft_.FramesOf(track)};
    const std::vector<int32_t>& times = plan_.tracks[track].times;
    const auto first = std::lower_bound(times.begin(), times.end(), draft_.request.min_deriv_time);
    const auto end = std::upper_bound(first, times.end(), draft_.request.max_deriv_time);
    return {static_cast<int32_t>(first - times.begin()), static_cast<int32_t>(end - first)};
  }

  // Once all of its terms have arrived, zeroes a derivative in truncated frames and in padding.
  void Complete(Rows rows) {
    const Slice deriv = derivs_[rows.track];
    const Run frames{rows.first, rows.count};
    const Run kept = Untruncated(rows.track);
    for (const Run outside : {Run{0, kept.first}, Run{kept.first + kept.count, deriv.frames.count}}) {
      const Run zeroed = Intersection(frames, outside);
      if (zeroed.count > 0) plan_.commands.emplace_back(FillCommand{deriv.Frames(zeroed)});
    }
    draft_.ZeroPadding(deriv.Frames(frames), rows);
  }

  // Has emit(in_deriv, add) write the derivative of some frames of an operand, and passes that on to its sources.
  void Derive(const Step& step, const Operand& operand, Slice& buffer, bool can_add,
              FunctionRef<void(Slice, bool)> emit) {
    const Work& work = draft_.work[step.rows.track];
    const Run frames{step.rows.first, step.recurrent ? step.rows.count : operand.frames};
    const Rows rows = work.input_track >= 0 ? Rows{work.input_track, 0, operand.frames} : step.rows;
    if (operand.view_of >= 0) {
      const Term& term = operand.parts[0].terms[0];
      const Run source_frames = operand.value.frames.Select(frames);
      if (source_frames.step != 0 && (can_add || CanOverwrite(term, source_frames))) {
        const Target target = TargetOf(term, source_frames);
        emit(target.slice, target.add);
        if (!can_add) draft_.ZeroPadding(target.slice, rows);
        return;
      }
    }
    if (buffer.empty()) buffer = plan_.NewBuffer(operand.frames, operand.cols);
    emit(buffer.Frames(frames), false);
    if (!can_add) draft_.ZeroPadding(buffer.Frames(frames), rows);
    Scatter(operand, buffer, frames);
  }

  void EmitFused(const Step& step) {
    const Work& work = draft_.work[step.rows.track];
    const Slice out_deriv = derivs_[step.rows.track];
    const Operand& operand = work.groups[0].operands[0];
    if (Slice buffer; IsWanted(operand)) {
      Derive(step, operand, buffer, false, [&](Slice in_deriv, bool) {
        draft_.HintInPlace(operand.value, in_deriv);
        plan_.commands.emplace_back(FusedBackpropCommand{step.fused, operand.value, out_deriv, in_deriv});
      });
    }
    // Last, so that it can scale the derivative in place.
    if (work.fusion.bypass.source >= 0) Send(work.fusion.bypass, out_deriv, EvenRun(work.fusion.bypass));
  }

  void EmitBackprop(const Step& step, const Work::Group& group) {
    const int32_t instance = step.rows.track;
    const Traits traits = draft_.ComponentOf(instance)->traits();
    const Run frames = step.recurrent ? Run{step.rows.first, step.rows.count} : group.frames;
    BackpropCommand command{.site = step.site, .out_deriv = derivs_[instance].Frames(frames)};
    if (traits.backprop_reads_output) command.out = draft_.work[instance].value.Frames(frames);
    std::vector<Slice>& buffers = operand_derivs_[instance];
    if (!step.recurrent) buffers.clear();
    buffers.resize(group.operands.size());
    for (size_t i = 0; i < buffers.size(); ++i) {
      const Operand& operand = group.operands[i];
      if (traits.backprop_reads_input) command.in = step.recurrent ? operand.value.Frames(frames) : operand.value;
      if (IsWanted(operand)) {
        Derive(step, operand, buffers[i], traits.spliced, [&](Slice in_deriv, bool add) {
          command.in_deriv = in_deriv;
          command.add = add;
          if (traits.in_place) draft_.HintInPlace(command.out_deriv, in_deriv);
          plan_.commands.emplace_back(command);
        });
      }
      command.first_col += operand.cols;
    }
  }

  void EmitStep(const Step& step) {
    const int32_t instance = step.rows.track;
    const Work& work = draft_.work[instance];
    if (wanted_[instance] && !derivs_[instance].empty()) {
      Complete(step.rows);
      if (draft_.ComponentOf(instance) == nullptr) {
        Scatter(work.groups[0].operands[0], derivs_[instance], {0, step.rows.count});
      } else if (work.fusion.norm >= 0) {
        EmitFused(step);
      } else if (!step.recurrent || Intersection({step.rows.first, step.rows.count}, Untruncated(instance)).count > 0) {
        for (const Work::Group& group : work.groups) EmitBackprop(step, group);
      }
    }
    if (Trainable(instance) == nullptr) return;
    const int32_t component = draft_.NodeOf(instance).component;
    std::vector<int32_t>& users = users_[component];
    if (!derivs_[instance].empty() && std::find(users.begin(), users.end(), instance) == users.end())
      users.push_back(instance);
    if (--steps_left_[component] > 0 || users.empty()) return;
    // As in Kaldi, nodes that share a component share a call of natural gradient only if it works row by row.
    GradientCommand command{component};
    for (const int32_t user : users) {
      AddUses(user, command.uses);
      if (command.uses.empty() || (user != users.back() && !Trainable(user)->PreconditionsOnEvenGrid())) continue;
      command.last = user == users.back();
      plan_.commands.emplace_back(std::exchange(command, {component}));
    }
  }

  void AddUses(int32_t instance, std::vector<GradientCommand::Use>& uses) {
    const bool on_grid = Trainable(instance)->PreconditionsOnEvenGrid();
    for (const Work::Group& group : draft_.work[instance].groups) {
      // As in Kaldi, truncated frames leave natural gradient's count only for a component that works row by row.
      Run frames{0, group.frames.count};
      if (!on_grid && group.frames.step == 1) frames = Untruncated(instance);
      if (frames.count == 0) continue;
      GradientCommand::Use use{.out_deriv = derivs_[instance].Frames(group.frames.Select(frames)),
                               .rows = {instance, frames.first, frames.count}};
      for (const Operand& operand : group.operands) use.in.push_back(operand.value.Frames(frames));
      uses.push_back(std::move(use));
    }
    if (on_grid && !draft_.request.unequal_lengths) AddGridRows(instance, uses);
  }

  // The rows that fill the holes in an instance's frames. They hold the input frames that other rows need anyway.
  void AddGridRows(int32_t instance, std::vector<GradientCommand::Use>& uses) {
    const std::vector<int32_t>& times = plan_.tracks[instance].times;
    int32_t step = 0;
    for (const int32_t t : times) step = std::gcd(step, t - times.front());
    std::vector<int32_t> holes;
    for (int32_t t = times.front(); t < times.back(); t += step) {
      if (!std::binary_search(times.begin(), times.end(), t)) holes.push_back(t);
    }
    if (holes.empty()) return;
    const std::vector<int32_t> available = draft_.frames.InputNeeded(instance);
    GradientCommand::Use& use = uses.emplace_back();
    for (Operand& piece : draft_.Pieces(instance, holes, &available)) {
      draft_.Place(piece);
      draft_.Gather(piece, 0, piece.frames);
      use.in.push_back(piece.value);
    }
  }

  Draft& draft_;
  Plan& plan_;
  std::vector<int32_t> reversals_;
  std::vector<bool> wanted_;
  std::vector<Slice> derivs_;                       // Empty until the first term arrives.
  std::vector<std::vector<Slice>> operand_derivs_;  // Shared by the steps of a recurrence.
  std::vector<int32_t> steps_left_;                 // Of each component, before its gradient can be formed.
  std::vector<std::vector<int32_t>> users_;
};

}  // namespace

void PlanBackward(Draft& draft) { BackwardPlanner(draft).EmitAll(); }

// Nothing writes to a gradient's operands once they are complete, and nothing in the plan reads its result.
void PutGradientsLast(Draft& draft, int64_t most_floats) {
  const Plan before = draft.plan;
  std::vector<Command>& commands = draft.plan.commands;
  const auto stays = [](const Command& command) { return !std::holds_alternative<GradientCommand>(command); };
  std::vector<size_t> places{0};
  for (const Command& command : commands) places.push_back(places.back() + (stays(command) ? 1 : 0));
  for (InPlaceHint& hint : draft.hints) hint.command = places[hint.command];
  std::stable_partition(commands.begin(), commands.end(), stays);
  draft.plan.gradients_last = true;
  PlaceBuffers(draft);
  if (draft.plan.workspace_size > most_floats) draft.plan = before;
}

}  // namespace doppio::nnet3

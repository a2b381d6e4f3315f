#include "nnet3/plan/plan.h"

#include <fmt/core.h>

#include <array>

namespace doppio::nnet3 {

Slice Plan::NewBuffer(int32_t frames, int32_t cols) {
  buffers.push_back({frames, cols});
  return {static_cast<int32_t>(buffers.size()) - 1, {0, frames}, 0, cols};
}

bool Plan::IsWhole(const Slice& slice) const {
  const Buffer& buffer = buffers[slice.buffer];
  return slice.cols == buffer.cols && slice.frames.count == buffer.frames &&
         (slice.frames.step == 1 || buffer.frames == 1);
}

void ForEachSlice(const Command& command, FunctionRef<void(const Slice&)> visit) {
  ForEachSlice(const_cast<Command&>(command), [&](Slice& slice) { visit(slice); });
}

void ForEachSlice(Command& command, FunctionRef<void(Slice&)> visit) {
  const auto one = [&](Slice& slice) {
    if (!slice.empty()) visit(slice);
  };
  const auto members = [&](auto& c) {
    if constexpr (requires { c.in.size(); }) {
      for (Slice& slice : c.in) one(slice);
    } else if constexpr (requires { c.in; }) {
      one(c.in);
    }
    if constexpr (requires { c.bypass; }) one(c.bypass);
    if constexpr (requires { c.out; }) one(c.out);
    if constexpr (requires { c.out_deriv; }) one(c.out_deriv);
    if constexpr (requires { c.in_deriv; }) one(c.in_deriv);
  };
  std::visit(members, command);
  if (auto* fused = std::get_if<FusedPropagateCommand>(&command)) {
    for (Slice& slice : fused->product.in) one(slice);
  }
  if (auto* gradient = std::get_if<GradientCommand>(&command)) {
    for (GradientCommand::Use& use : gradient->uses) members(use);
  }
}

std::string SubjectOf(const Nnet& nnet, const Plan& plan, const Command& command) {
  const auto node_at = [&](int32_t site) { return nnet.nodes()[plan.tracks[plan.sites[site].rows.track].node].name; };
  return std::visit(
      [&](const auto& c) -> std::string {
        if constexpr (requires { c.site; }) return node_at(c.site);
        if constexpr (requires { c.product; }) {
          if (c.product.site >= 0) return node_at(c.product.site);
        }
        if constexpr (requires { c.sites; }) return node_at(c.sites.norm);
        if constexpr (requires { c.component; }) return nnet.ComponentName(c.component);
        return "";
      },
      command);
}

std::string_view NameOf(const Command& command) {
  constexpr std::array<std::string_view, std::variant_size_v<Command>> kNames{
      "fill", "copy", "zero-padding", "propagate", "backprop", "fused-propagate", "fused-backprop", "gradient"};
  const auto* fused = std::get_if<FusedPropagateCommand>(&command);
  if (fused != nullptr && fused->product.site >= 0) return "fused-product";
  return fused != nullptr && fused->again ? "recompute" : kNames[command.index()];
}

std::string ToString(const Nnet& nnet, const Plan& plan) {
  std::string text = fmt::format(
      "workspace: {} floats per sequence; slices are b<buffer>[first:count:step, first:count], with h for b in bf16\n",
      plan.workspace_size);
  for (const Command& command : plan.commands) {
    text += fmt::format("{:<16}{:<24}", NameOf(command), SubjectOf(nnet, plan, command));
    ForEachSlice(command, [&](const Slice& s) {
      text += fmt::format(" {}{}[{}:{}:{}, {}:{}]", plan.buffers[s.buffer].type == ElementType::kBf16 ? 'h' : 'b',
                          s.buffer, s.frames.first, s.frames.count, s.frames.step, s.first_col, s.cols);
    });
    text += '\n';
  }
  return text;
}

}  // namespace doppio::nnet3

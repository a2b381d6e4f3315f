// Chooses the buffers that are stored in bf16: those that a layer's product reads or writes, and so rounds anyway, if
// every other command on them can do with that type too. Ports, and all that other components see, stay in fp32.

#include "nnet3/component/affine.h"
#include "nnet3/plan/draft.h"

namespace doppio::nnet3 {
namespace {

enum class Taste { kProduct, kAnyType, kOnlyFp32 };

Taste TasteOf(const Draft& draft, const Command& command) {
  const auto of = [](const Component* component) {
    return dynamic_cast<const AffineFamily*>(component) != nullptr ? Taste::kProduct : Taste::kOnlyFp32;
  };
  return std::visit(
      [&](const auto& c) {
        if constexpr (requires { c.site; }) return of(draft.ComponentOf(draft.plan.sites[c.site].rows.track));
        if constexpr (requires { c.component; }) return of(&draft.nnet.component(c.component));
        if constexpr (requires { c.product; }) return c.product.site >= 0 ? Taste::kProduct : Taste::kAnyType;
        if constexpr (requires { c.value; }) return c.value == 0 && !c.add ? Taste::kAnyType : Taste::kOnlyFp32;
        if constexpr (requires { c.scale; }) return c.out.frames.step != 0 ? Taste::kAnyType : Taste::kOnlyFp32;
        return Taste::kAnyType;
      },
      command);
}

}  // namespace

void ChooseBf16Buffers(Draft& draft) {
  Plan& plan = draft.plan;
  std::vector<bool> wanted(plan.buffers.size());
  std::vector<bool> barred(plan.buffers.size());
  for (const Command& command : plan.commands) {
    const Taste taste = TasteOf(draft, command);
    ForEachSlice(command, [&](const Slice& slice) {
      const bool in_pairs = (slice.first_col | slice.cols | plan.buffers[slice.buffer].cols) % 2 == 0;
      if (taste == Taste::kProduct) wanted[slice.buffer] = true;
      if (taste == Taste::kOnlyFp32 || !in_pairs) barred[slice.buffer] = true;
    });
  }
  for (const std::vector<Plan::Port>* ports : {&plan.inputs, &plan.outputs}) {
    for (const Plan::Port& port : *ports) {
      if (!port.value.empty()) barred[port.value.buffer] = true;
      if (!port.deriv.empty()) barred[port.deriv.buffer] = true;
    }
  }
  for (size_t b = 0; b < plan.buffers.size(); ++b) {
    if (wanted[b] && !barred[b]) plan.buffers[b].type = ElementType::kBf16;
  }
}

}  // namespace doppio::nnet3

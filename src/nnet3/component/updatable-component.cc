#include "nnet3/component/updatable-component.h"

#include "base/error.h"
#include "cudamatrix/elementwise.h"

namespace doppio {

void LearningOptions::Declare(Fields& f) {
  f.Add(learning_rate_factor, "learning-rate-factor", "<LearningRateFactor>", "Multiplies any rate that is set later")
      .AtLeast(0)
      .WrittenIf(learning_rate_factor != 1);
  f.Stored(is_gradient, "<IsGradient>").WrittenIf(is_gradient);
  f.Add(max_change, "max-change", "<MaxChange>", "Limit on the norm of one step; 0 for none")
      .AtLeast(0)
      .WrittenIf(max_change > 0);
  f.Add(l2_regularize, "l2-regularize", "<L2Regularize>", "Weight decay, per sequence of a minibatch")
      .AtLeast(0)
      .WrittenIf(l2_regularize != 0);
  f.Add(learning_rate, "learning-rate", "<LearningRate>", "Effective learning rate").AtLeast(0).Late();
}

int64_t CountRows(std::span<const ComponentUse> uses) {
  int64_t count = 0;
  for (const ComponentUse& use : uses) count += use.mask.CountIn(use.in[0].shape());
  return count;
}

void UpdatableComponent::Scale(float scale) {
  Component::Scale(scale);
  doppio::Scale(scale, parameters());
}

bool UpdatableComponent::IsFinite() const { return AllFinite(AsRow(parameters())); }

void UpdatableComponent::Add(float scale, const Component& other) {
  const ConstCuSubVector theirs = dynamic_cast<const UpdatableComponent&>(other).parameters();
  if (theirs.size() != parameters().size())
    Fail("one has {} parameters, the other {}", parameters().size(), theirs.size());
  Component::Add(scale, other);
  Axpby(scale, theirs, 1, parameters());
}

}  // namespace doppio

// Turns gradients into parameter changes. For each trainable component, with rate e, weight decay l, max-change m and B
// sequences:
//
//   delta = momentum * delta + e * (preconditioned gradient) - 2 * e * l * l2_factor * B * parameters
//   parameters += scale * g * f * delta
//
// f keeps the norm of one component's change within m, and g that of the whole network within its own limit.
// Under Muon, its step of length e * muon_factor stands for the first two terms, and neither limit applies.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nnet3/component/updatable-component.h"
#include "nnet3/graph/nnet.h"
#include "train/muon.h"

namespace doppio::train {

class Updater {
 public:
  struct Rule {
    float scale = 1;
    float limit_scale = 1;  // Multiplies all max-change limits.
    float l2_factor = 1;    // Includes B.
  };

  // With a `muon_factor` of 0, no component is under Muon.
  Updater(Nnet& nnet, float max_param_change, float muon_factor = 0);

  // Returns where the backward pass adds to the deltas, one entry per component.
  std::span<Gradient> Begin(float momentum, bool freeze_natural_gradient, const Shard& shard = {});

  // After the backward pass of a shard: makes each delta the sum over all ranks.
  void SumOverRanks();

  // A delta that is not finite is an Error, and then nothing changes.
  void Apply(const Rule& rule);

  // Corrects each semi-orthogonal component with probability 1/4.
  void Constrain(RandomStream random, const Coins& coins);

  // How often the limits took effect.
  void LogMaxChange() const;

 private:
  struct Slot {
    int32_t index = 0;
    UpdatableComponent* component = nullptr;
    CuVector delta;
    std::optional<Muon> muon;
    Arena scratch;  // For a GPU.
    double norm = 0;
    double factor = 1;
    int64_t times_limited = 0;
  };

  void ForEachSlot(FunctionRef<void(int64_t, Arena&)> visit);
  void MakeMuonSteps();
  void FindNorms(float l2_factor);

  Nnet& nnet_;
  float max_param_change_;
  float muon_factor_;
  std::vector<Slot> slots_;
  std::vector<Gradient> gradients_;
  std::vector<Preconditioner*> preconditioners_;
  CuArray<double> squares_;  // Of each delta.
  float momentum_ = 0;       // Apply leaves the deltas multiplied by it.
  bool begun_ = false;       // Whether they hold a step that was not applied.
  int64_t updates_ = 0;
  int64_t times_limited_ = 0;
};

}  // namespace doppio::train

#include "train/updater.h"

#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "cluster/ranks.h"
#include "cudamatrix/device.h"
#include "cudamatrix/device/strands.h"
#include "cudamatrix/elementwise.h"

namespace doppio::train {

Updater::Updater(Nnet& nnet, float max_param_change, float muon_factor)
    : nnet_(nnet), max_param_change_(max_param_change), muon_factor_(muon_factor), gradients_(nnet.NumComponents()) {
  const std::vector<Shape> shapes = muon_factor > 0 ? ShapesForMuon(nnet) : std::vector<Shape>(nnet.NumComponents());
  nnet.ForEach<UpdatableComponent>([&](int32_t index, UpdatableComponent& component) {
    slots_.push_back({index, &component, CuVector(component.parameters().size())});
    if (shapes[index].size() > 0) slots_.back().muon.emplace(shapes[index], component.parameters().size());
    const auto make = [&] {
      return slots_.back().muon ? std::vector<Preconditioner>() : component.MakePreconditioners();
    };
    gradients_[index] = {slots_.back().delta.View(), 0, WithContext("component", nnet.ComponentName(index), make)};
    for (Preconditioner& each : gradients_[index].preconditioners) preconditioners_.push_back(&each);
  });
  squares_.Reserve(slots_.size());
}

std::span<Gradient> Updater::Begin(float momentum, bool freeze_natural_gradient, const Shard& shard) {
  momentum_ = shard.split() && !cluster::CurrentRanks().leads() ? 0 : momentum;  // It is to enter the sum once.
  const bool spoilt = std::exchange(begun_, true);
  cudamatrix::SideBySide(std::ssize(slots_), [&](int64_t i) {
    Gradient& gradient = gradients_[slots_[i].index];
    if (spoilt) Scale(0.0F, gradient.sum);
    if (spoilt && slots_[i].muon) slots_[i].muon->Forget();
    gradient.scale = shard.idle ? 0 : slots_[i].component->learning().learning_rate;
    gradient.being_summed = false;
    for (Preconditioner& each : gradient.preconditioners) each.set_shard(shard);
    gradient.frozen = freeze_natural_gradient;
  });
  return gradients_;
}

void Updater::SumOverRanks() {
  for (Slot& slot : slots_) {
    if (!gradients_[slot.index].being_summed && slot.component->learning().learning_rate != 0)
      cluster::CurrentRanks().BeginSum(slot.delta.View());
  }
  cluster::CurrentRanks().FinishSums();
}

// On the CPU a thread's components share its scratch memory, which stays in its cache.
void Updater::ForEachSlot(FunctionRef<void(int64_t, Arena&)> visit) {
  cudamatrix::SideBySide(std::ssize(slots_), [&](int64_t i) {
    thread_local Arena of_thread;
    Arena& scratch = ActiveGpu() != nullptr ? slots_[i].scratch : of_thread;
    scratch.Rewind();
    visit(i, scratch);
  });
}

void Updater::MakeMuonSteps() {
  ForEachSlot([&](int64_t i, Arena& scratch) {
    const float rate = slots_[i].component->learning().learning_rate;
    if (slots_[i].muon && rate != 0) slots_[i].muon->MakeStep(muon_factor_ * rate, slots_[i].delta.View(), scratch);
  });
}

// Adds the weight decay first. This is the one time that an update waits for the device.
void Updater::FindNorms(float l2_factor) {
  Scale(0.0, squares_.View());
  cudamatrix::SideBySide(std::ssize(slots_), [&](int64_t i) {
    const CuSubVector delta = slots_[i].delta.View();
    const LearningOptions& learning = slots_[i].component->learning();
    const float decay = 2 * learning.learning_rate * learning.l2_regularize * l2_factor;
    AddAndMeasure(-decay, slots_[i].component->parameters(), delta, squares_.View().subspan(i));
  });
  const DoubleVector squares = Download(squares_.View());
  for (size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].norm = std::sqrt(squares[i]);
    if (std::isfinite(squares[i])) continue;
    throw NumericalError(
        fmt::format("component '{}': its gradient is NaN, infinite or huge", nnet_.ComponentName(slots_[i].index)));
  }
}

void Updater::Apply(const Rule& rule) {
  if (muon_factor_ > 0) MakeMuonSteps();
  FindNorms(rule.l2_factor);
  const auto factor_for = [&](double limit, double norm, int64_t& times_limited) {
    const double change = std::abs(rule.scale) * norm;
    if (limit == 0 || change <= rule.limit_scale * limit) return 1.0;
    ++times_limited;
    return rule.limit_scale * limit / change;
  };
  double squares = 0;
  for (Slot& slot : slots_) {
    if (slot.muon) continue;
    slot.factor = factor_for(slot.component->learning().max_change, slot.norm, slot.times_limited);
    squares += std::pow(slot.factor * slot.norm, 2);
  }
  const double scale = rule.scale * factor_for(max_param_change_, std::sqrt(squares), times_limited_);
  cudamatrix::SideBySide(std::ssize(slots_), [&](int64_t i) {
    Slot& slot = slots_[i];
    AddAndScale(slot.muon ? 1 : static_cast<float>(scale * slot.factor), slot.delta.View(), momentum_,
                slot.component->parameters());
  });
  begun_ = false;
  Preconditioner::FinishUpdates(preconditioners_);
  ++updates_;
}

void Updater::Constrain(RandomStream random, const Coins& coins) {
  ForEachSlot([&](int64_t i, Arena& scratch) {
    if (slots_[i].component->IsConstrained() && coins.Toss(Coin::kConstraint, 0.25F, random.Fork(i)))
      slots_[i].component->Constrain(scratch);
  });
}

void Updater::LogMaxChange() const {
  const auto percent = [&](int64_t times) {
    return 100.0 * static_cast<double>(times) / static_cast<double>(updates_);
  };
  for (const Slot& slot : slots_) {
    if (slot.times_limited == 0) continue;
    Log("For {}, per-component max-change was enforced {:g} % of the time.", nnet_.ComponentName(slot.index),
        percent(slot.times_limited));
  }
  if (times_limited_ > 0) Log("The global max-change was enforced {:g} % of the time.", percent(times_limited_));
}

}  // namespace doppio::train

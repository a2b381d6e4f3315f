#include "train/progress.h"

#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/model/operations.h"

namespace doppio::train {
namespace {

ConstCuSubVector ParametersOf(const Nnet& nnet, int32_t index) {
  return dynamic_cast<const UpdatableComponent&>(nnet.component(index)).parameters();
}

double Norm(const Nnet& nnet, int32_t index) {
  return std::sqrt(Dot(ParametersOf(nnet, index), ParametersOf(nnet, index)));
}

// "[ name:value ... ]"
std::string ByComponent(const Nnet& nnet, FunctionRef<double(int32_t)> value) {
  std::string text = "[ ";
  nnet.ForEach<UpdatableComponent>(
      [&](int32_t i, const UpdatableComponent&) { text += fmt::format("{}:{:g} ", nnet.ComponentName(i), value(i)); });
  return text + "]";
}

Nnet Difference(const Nnet& old_nnet, const Nnet& new_nnet) {
  Nnet difference = new_nnet;
  Add(-1, old_nnet, difference);
  return difference;
}

// Returns the scores, and leaves the plain gradient in the parameters of `gradient`.
std::vector<Score> FindGradient(const Nnet& nnet, const Minibatches& minibatches, bool accuracy, Nnet& gradient) {
  Scale(0, gradient);
  std::vector<Gradient> sums(nnet.NumComponents());
  gradient.ForEach<UpdatableComponent>([&](int32_t i, UpdatableComponent& c) { sums[i].sum = c.parameters(); });
  nnet3::Executor executor(nnet);
  std::vector<Score> totals;
  for (const std::unique_ptr<Minibatch>& minibatch : minibatches) {
    nnet3::Request request = minibatch->request();
    request.gradient = true;
    for (nnet3::Request::Io& output : request.outputs) output.deriv = true;
    WithContext(minibatch->name(), [&] {
      minibatch->Load(request, executor);
      executor.Forward();
      Accumulate(minibatch->Evaluate(executor, {.derivs = true, .accuracy = accuracy}), totals);
      executor.Backward({.gradients = sums});
    });
  }
  return totals;
}

}  // namespace

void LogParameterChanges(const Nnet& old_nnet, const Nnet& new_nnet) {
  const Nnet change = Difference(old_nnet, new_nnet);
  Log("Parameter differences per layer are {}", ByComponent(change, [&](int32_t i) { return Norm(change, i); }));
  Log("Norms of parameter matrices from <new-nnet-in> are {}",
      ByComponent(change, [&](int32_t i) { return Norm(new_nnet, i); }));
  Log("Relative parameter differences per layer are {}",
      ByComponent(change, [&](int32_t i) { return Norm(change, i) / Norm(old_nnet, i); }));
}

void LogObjectiveChanges(const Nnet& old_nnet, const Nnet& new_nnet, const Minibatches& minibatches, int32_t segments,
                         const AccuracyOptions& options) {
  const Nnet change = Difference(old_nnet, new_nnet);
  Nnet gradient = old_nnet;
  DoubleVector gains(change.NumComponents());
  for (int32_t segment = 0; segment < segments; ++segment) {
    Nnet between = old_nnet;
    Add((static_cast<float>(segment) + 0.5F) / static_cast<float>(segments), change, between);
    const std::vector<Score> totals = FindGradient(between, minibatches, options.compute_accuracy, gradient);
    LogScores(totals, options);
    change.ForEach<UpdatableComponent>([&](int32_t i, const UpdatableComponent& c) {
      gains[i] += Dot(c.parameters(), ParametersOf(gradient, i)) / (totals[0].weight * segments);
    });
  }
  Log("Objective change per frame, by component, is {}", ByComponent(change, [&](int32_t i) { return gains[i]; }));
}

}  // namespace doppio::train

#include "train/combine.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "base/integer-math.h"
#include "base/log.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"

namespace doppio::train {
namespace {

void AddModel(float scale, const std::string& rxfilename, Nnet& sum) {
  const Nnet other = ReadNnet(rxfilename);
  WithContext(rxfilename, [&] { Add(scale, other, sum); });
}

// `candidate` is the executor's network.
double ObjectiveOf(const CombineOptions& options, const Minibatches& minibatches, Nnet& candidate,
                   nnet3::Executor& executor) {
  if (options.batchnorm_test_mode) SetBatchNormTestMode(true, candidate);
  if (options.dropout_test_mode) SetDropoutTestMode(true, candidate);
  std::vector<Score> totals;
  for (int64_t i = 0; i < std::ssize(minibatches); ++i)
    Accumulate(ScoreMinibatch(*minibatches[i], i, false, executor), totals);
  const double objective = AverageObjective(totals);
  return std::isfinite(objective) ? objective : -std::numeric_limits<double>::infinity();
}

}  // namespace

Nnet AverageModels(std::span<const std::string> rxfilenames, DoubleVector weights) {
  if (weights.empty()) weights.assign(rxfilenames.size(), 1);
  if (weights.size() != rxfilenames.size())
    Fail("there are {} weights for {} models", weights.size(), rxfilenames.size());
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (total == 0 || !std::isfinite(total)) Fail("the weights sum to {:g}", total);

  // As first + sum of w_i (model_i - first), so that what the models agree on stays exact.
  Nnet average = ReadNnet(rxfilenames[0]);
  if (rxfilenames.size() == 1) return average;
  const Nnet first = average;
  for (size_t i = 1; i < rxfilenames.size(); ++i) {
    Nnet difference = ReadNnet(rxfilenames[i]);
    WithContext(rxfilenames[i], [&] { Add(-1, first, difference); });
    Add(static_cast<float>(weights[i] / total), difference, average);
  }
  WithContext("the average", [&] { CheckFinite(average); });
  return average;
}

void RecomputeStats(FunctionRef<const Minibatch*()> next, Nnet& nnet) {
  bool normalizes = false;
  nnet.ForEach<nnet3::BatchNormFamily>([&](int32_t, nnet3::BatchNormFamily&) { normalizes = true; });
  if (!normalizes) return;
  ZeroStats(nnet);
  nnet3::Executor executor(nnet);
  for (int64_t i = 0; const Minibatch* minibatch = next(); ++i) {
    WithContext(minibatch->name(), [&] {
      nnet3::Pass pass{.learner = &nnet, .store_stats = true};
      pass.random = RandomStream(i);
      minibatch->Load(minibatch->request(), executor);
      executor.Forward(pass);
    });
  }
  nnet.ForEach<nnet3::BatchNormFamily>([](int32_t, nnet3::BatchNormFamily& norm) { norm.AdoptStats(); });
}

Nnet CombineModels(const CombineOptions& options, std::span<const std::string> rxfilenames, MinibatchReader& reader) {
  Nnet average = ReadNnet(rxfilenames[0]);
  const Minibatches minibatches = ReadAll(reader, average);
  Nnet best = average;
  Nnet candidate = average;
  nnet3::Executor executor(candidate);
  const double first_objective = ObjectiveOf(options, minibatches, candidate, executor);
  double best_objective = first_objective;
  int32_t best_count = 1;

  const auto models = static_cast<int32_t>(rxfilenames.size());
  for (int32_t count = 2; count <= models; ++count) {
    Scale(static_cast<float>(count - 1) / static_cast<float>(count), average);
    AddModel(1 / static_cast<float>(count), rxfilenames[count - 1], average);
    if (count < models && (count - 1) % CeilDiv(models, options.max_objective_evaluations) != 0) continue;
    candidate = average;
    const double objective = ObjectiveOf(options, minibatches, candidate, executor);
    if (objective <= best_objective) continue;
    best = average;
    best_objective = objective;
    best_count = count;
  }
  if (!std::isfinite(best_objective)) Fail("the objective is NaN or infinite for every average of the models");
  Log("Combining {} nnets, objective function changed from {:g} to {:g}", best_count, first_objective, best_objective);
  size_t taken = 0;
  RecomputeStats([&] { return taken < minibatches.size() ? minibatches[taken++].get() : nullptr; }, best);
  WithContext("after recomputing the statistics", [&] { CheckFinite(best); });
  return best;
}

}  // namespace doppio::train

#include "train/diagnostics.h"

#include <numeric>

#include "base/error.h"
#include "base/log.h"

namespace doppio::train {
namespace {

// Kaldi's report scripts know these lines by this function and file name.
constexpr Origin kKaldiOrigin{"PrintTotalStats", "nnet3/nnet-diagnostics.cc", 1};

}  // namespace

Minibatches ReadAll(MinibatchReader& reader, const Nnet& nnet) {
  Minibatches all;
  while (std::unique_ptr<Minibatch> minibatch = reader.Next(nnet)) all.push_back(std::move(minibatch));
  return all;
}

std::vector<Score> ScoreMinibatch(const Minibatch& minibatch, int64_t position, bool accuracy,
                                  nnet3::Executor& executor, nnet3::Pass pass) {
  return WithContext(minibatch.name(), [&] {
    pass.random = RandomStream(position);
    minibatch.Load(minibatch.request(), executor);
    executor.Forward(pass);
    return minibatch.Evaluate(executor, {.accuracy = accuracy});
  });
}

double AverageObjective(const std::vector<Score>& totals) {
  Score all;
  for (const Score& score : totals) all.Add(score);
  return (all.objective + all.l2) / all.weight;
}

void LogScores(const std::vector<Score>& totals, const AccuracyOptions& options) {
  for (const Score& s : totals) {
    const std::string l2 =
        s.l2 == 0 ? "" : fmt::format(" + {:g} = {:g}", s.l2 / s.weight, (s.objective + s.l2) / s.weight);
    LogAs(kKaldiOrigin, "Overall {} for '{}' is {:g}{} per frame, over {:g} frames.", s.measure, s.output,
          s.objective / s.weight, l2, s.weight);
  }
  for (const Score& s : totals) {
    if (s.class_weights.empty()) continue;
    const double weight = std::accumulate(s.class_weights.begin(), s.class_weights.end(), 0.0);
    LogAs(kKaldiOrigin, "Overall accuracy for '{}' is {:g} per frame, over {:g} frames.", s.output,
          std::accumulate(s.class_correct.begin(), s.class_correct.end(), 0.0) / weight, weight);
    if (!options.per_dim) continue;
    std::string list;  // -1 stands for a class that never occurs.
    for (size_t c = 0; c < s.class_weights.size(); ++c) {
      list += fmt::format("{:g} ", s.class_weights[c] != 0 ? s.class_correct[c] / s.class_weights[c] : -1);
    }
    LogAs(kKaldiOrigin, "Overall per-dim accuracy vector for '{}' is [ {}] per frame, over {:g} frames.", s.output,
          list, weight);
  }
}

}  // namespace doppio::train

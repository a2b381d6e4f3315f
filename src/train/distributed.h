// Training on several ranks; docs/scaling.md describes the two modes.
#pragma once

#include <string>
#include <vector>

#include "base/flags.h"
#include "cluster/shard.h"
#include "nnet3/graph/nnet.h"
#include "train/minibatch.h"

namespace doppio {

struct DistributedOptions {
  std::string mode = "no";
  int32_t average_period = 4;
  float timeout = 1800;

  // The ranks join when the command line is parsed, so declare this before the device's options.
  void Declare(Flags& flags);

  // Both are false if there is only one rank.
  bool Splits() const;
  bool Averages() const;

  // Whether this rank trains on a minibatch, or on part of it, by its place in a sequence that all ranks see.
  bool Takes(int64_t minibatch) const;
};

// It is an Error unless every rank has the same parameters.
void CheckRanksHaveSameModel(const Nnet& nnet);

// Makes every rank's parameters and statistics their mean. Statistics are sums, so their means get weighted by frames.
void AverageOverRanks(Nnet& nnet);

std::vector<Score> SumOverRanks(const std::vector<Score>& own);

// Keeps the statistics that drive self-repair those of whole minibatches, when each rank sees only its shard. Batch
// normalization has pooled its own by the time that it stores them.
class StatisticsPool {
 public:
  explicit StatisticsPool(Nnet& nnet);

  // Adds what the other ranks have gathered since the last call.
  void Share(const Shard& shard);

 private:
  std::vector<Statistic*> statistics_;
  CuArray<double> shared_sums_;
  CuArray<double> new_sums_;
  DoubleVector shared_counts_;
  DoubleVector new_counts_;
};

}  // namespace doppio

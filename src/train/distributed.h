// What the ranks of a distributed training do together.
#pragma once

#include <vector>

#include "base/context.h"
#include "cluster/ranks.h"
#include "nnet3/component/shard.h"
#include "nnet3/graph/nnet.h"
#include "train/distributed-options.h"
#include "train/minibatch.h"

namespace doppio::train {

// Unless the mode is "no": gives the context the job's ranks, and a share of this host's cores if it has no count of
// its own. Only the first rank logs from then on, apart from warnings.
void JoinRanks(const DistributedOptions& options, Context& context);

// At the end of the process, one or the other. AbortRanks logs the error, and ends the other ranks too.
void LeaveRanks();
void AbortRanks(const Error& error);

// For GpuRequest::local_rank.
int32_t CardOfThisRank();

// Of a minibatch with this many sequences.
Shard ShardOfThisRank(int32_t total);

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

}  // namespace doppio::train

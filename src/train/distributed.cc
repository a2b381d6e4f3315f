#include "train/distributed.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/digest.h"
#include "base/error.h"
#include "base/integer-math.h"
#include "base/log.h"
#include "base/threads.h"
#include "cluster/messages.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::train {
namespace {

size_t TotalSize(const std::vector<Statistic*>& statistics) {
  size_t size = 0;
  for (const Statistic* statistic : statistics) size += statistic->sums.size();
  return size;
}

void Pack(const std::vector<Statistic*>& statistics, CuSums sums, DoubleVector& counts) {
  counts.clear();
  for (const Statistic* statistic : statistics) {
    Axpby(1.0, statistic->sums.View(), 0.0, sums.first(statistic->sums.size()));
    sums = sums.subspan(statistic->sums.size());
    counts.push_back(statistic->count);
  }
}

void Unpack(double scale, ConstCuSums sums, const DoubleVector& counts, const std::vector<Statistic*>& statistics) {
  for (size_t i = 0; i < statistics.size(); ++i) {
    Axpby(scale, sums.first(statistics[i]->sums.size()), 0.0, statistics[i]->sums.View());
    sums = sums.subspan(statistics[i]->sums.size());
    statistics[i]->count = scale * counts[i];
  }
}

}  // namespace

void JoinRanks(const DistributedOptions& options, Context& context) {
  if (options.mode == "no") {
    if (cluster::Ranks::NumLaunched() > 1)
      Warn("Without `distributed`, each of the {} processes works alone", cluster::Ranks::NumLaunched());
    return;
  }
  context.ranks = new cluster::Ranks(options.timeout);  // MPI and the GPU may be gone before it could be destroyed.
  if (!context.ranks->leads()) context.verbosity = -1;
  if (context.threads > 0 || std::getenv("OMP_NUM_THREADS") != nullptr) return;
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  context.threads = std::clamp(cores / context.ranks->local_size(), 1, NumThreads());
  if (context.threads < cores / context.ranks->local_size()) {
    Log("Each rank may use only {} of this machine's {} cores; mpirun --bind-to none or srun -c gives it more",
        context.threads, cores);
  }
}

void LeaveRanks() { cluster::CurrentRanks().Leave(); }

void AbortRanks(const Error& error) { cluster::CurrentRanks().Abort(error); }

int32_t CardOfThisRank() { return cluster::CurrentRanks().size() > 1 ? cluster::CurrentRanks().local_rank() : -1; }

Shard ShardOfThisRank(int32_t total) {
  cluster::Ranks& ranks = cluster::CurrentRanks();
  const auto first_of = [&](int64_t rank) {
    return static_cast<int32_t>(CeilDiv<int64_t>(total * rank, ranks.size()));
  };
  const int32_t first = first_of(ranks.rank());
  const int32_t count = first_of(ranks.rank() + 1) - first;
  return count > 0 ? Shard{total, first, count, false, &ranks} : Shard{total, 0, 1, true, &ranks};
}

void CheckRanksHaveSameModel(const Nnet& nnet) {
  Digest digest;
  nnet.ForEach<UpdatableComponent>(
      [&](int32_t, const UpdatableComponent& component) { digest.Add(Download(component.parameters())); });
  cluster::CurrentRanks().Agree("the ranks start from different models",
                                fmt::format("parameters with digest {:016x}", digest.value()));
}

void AverageOverRanks(Nnet& nnet) {
  const double share = 1.0 / cluster::CurrentRanks().size();
  nnet.ForEach<UpdatableComponent>(
      [&](int32_t, UpdatableComponent& component) { cluster::CurrentRanks().BeginSum(component.parameters()); });
  std::vector<Statistic*> statistics;
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) nnet.component(i).ListStatistics(statistics);
  CuArray<double> sums(TotalSize(statistics));
  DoubleVector counts;
  Pack(statistics, sums.View(), counts);
  cluster::CurrentRanks().Sum(sums.View());
  cluster::CurrentRanks().SumOnHost(counts);
  Unpack(share, sums.View(), counts, statistics);
  cluster::CurrentRanks().FinishSums();
  nnet.ForEach<UpdatableComponent>(
      [&](int32_t, UpdatableComponent& component) { Scale(static_cast<float>(share), component.parameters()); });
}

std::vector<Score> SumOverRanks(const std::vector<Score>& own) {
  if (cluster::CurrentRanks().size() == 1) return own;
  const auto write = [&](Writer& out) {
    for (const Score& s : own) WriteField(out, s.output, DoubleVector{s.objective, s.l2, s.weight});
  };
  std::vector<Score> totals;
  cluster::ExchangeParts(write, [&](int32_t, Reader& in) {
    while (!in.PeekToken().empty()) {
      const std::string output = in.ReadToken();
      const auto figures = ReadValue<DoubleVector>(in);
      Accumulate({{output, "", figures[0], figures[1], figures[2]}}, totals);
    }
  });
  return totals;
}

StatisticsPool::StatisticsPool(Nnet& nnet) {
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (dynamic_cast<nnet3::BatchNormFamily*>(&nnet.component(i)) == nullptr)
      nnet.component(i).ListStatistics(statistics_);
  }
  new_sums_.Reserve(TotalSize(statistics_));
  Pack(statistics_, shared_sums_.Reserve(new_sums_.size()), shared_counts_);
}

void StatisticsPool::Share(const Shard& shard) {
  Pack(statistics_, new_sums_.View(), new_counts_);
  Axpby(-shard.weight(), shared_sums_.View(), shard.weight(), new_sums_.View());
  for (size_t i = 0; i < new_counts_.size(); ++i)
    new_counts_[i] = shard.weight() * (new_counts_[i] - shared_counts_[i]);
  cluster::CurrentRanks().Sum(new_sums_.View());
  cluster::CurrentRanks().SumOnHost(new_counts_);
  Axpby(1.0, new_sums_.View(), 1.0, shared_sums_.View());
  for (size_t i = 0; i < new_counts_.size(); ++i) shared_counts_[i] += new_counts_[i];
  Unpack(1, shared_sums_.View(), shared_counts_, statistics_);
}

}  // namespace doppio::train

#include "train/distributed.h"

#include <functional>

#include "base/error.h"
#include "base/log.h"
#include "cluster/messages.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/batch-norm.h"
#include "nnet3/component/updatable-component.h"

namespace doppio {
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

void DistributedOptions::Declare(Flags& flags) {
  flags
      .Add(mode, "distributed",
           "Under mpirun or srun. allreduce: split each minibatch across the ranks; average: give each its own, and "
           "average the models; no")
      .OneOf({"no", "allreduce", "average"});
  flags.Add(average_period, "average-period", "Each rank's minibatches between averages").Positive();
  flags.Add(timeout, "distributed-timeout", "Seconds to wait for a rank that does not answer; 0 for ever").AtLeast(0);
  flags.AfterParsing([this] {
    if (mode != "no") return World().Join(timeout);
    if (Ranks::NumLaunched() > 1)
      Warn("Without --distributed, each of the {} processes works alone", Ranks::NumLaunched());
  });
}

bool DistributedOptions::Splits() const { return mode == "allreduce" && World().size() > 1; }

bool DistributedOptions::Averages() const { return mode == "average" && World().size() > 1; }

bool DistributedOptions::Takes(int64_t minibatch) const {
  return !Averages() || minibatch % World().size() == World().rank();
}

void CheckRanksHaveSameModel(const Nnet& nnet) {
  size_t digest = 0;
  nnet.ForEach<UpdatableComponent>([&](int32_t, const UpdatableComponent& component) {
    const Vector values = Download(component.parameters());
    digest = 31 * digest + std::hash<std::string_view>()(
                               {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
  });
  World().Agree("the ranks start from different models", fmt::format("parameters with digest {:016x}", digest));
}

void AverageOverRanks(Nnet& nnet) {
  const double share = 1.0 / World().size();
  nnet.ForEach<UpdatableComponent>(
      [&](int32_t, UpdatableComponent& component) { World().BeginSum(component.parameters()); });
  std::vector<Statistic*> statistics;
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) nnet.component(i).ListStatistics(statistics);
  CuArray<double> sums(TotalSize(statistics));
  DoubleVector counts;
  Pack(statistics, sums.View(), counts);
  World().Sum(sums.View());
  World().SumOnHost(counts);
  Unpack(share, sums.View(), counts, statistics);
  World().FinishSums();
  nnet.ForEach<UpdatableComponent>(
      [&](int32_t, UpdatableComponent& component) { Scale(static_cast<float>(share), component.parameters()); });
}

std::vector<Score> SumOverRanks(const std::vector<Score>& own) {
  if (World().size() == 1) return own;
  const auto write = [&](Writer& out) {
    for (const Score& s : own) WriteField(out, s.output, DoubleVector{s.objective, s.l2, s.weight});
  };
  std::vector<Score> totals;
  ExchangeParts(write, [&](int32_t, Reader& in) {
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
    if (dynamic_cast<BatchNormFamily*>(&nnet.component(i)) == nullptr) nnet.component(i).ListStatistics(statistics_);
  }
  new_sums_.Reserve(TotalSize(statistics_));
  Pack(statistics_, shared_sums_.Reserve(new_sums_.size()), shared_counts_);
}

void StatisticsPool::Share(const Shard& shard) {
  Pack(statistics_, new_sums_.View(), new_counts_);
  Axpby(-shard.weight(), shared_sums_.View(), shard.weight(), new_sums_.View());
  for (size_t i = 0; i < new_counts_.size(); ++i)
    new_counts_[i] = shard.weight() * (new_counts_[i] - shared_counts_[i]);
  World().Sum(new_sums_.View());
  World().SumOnHost(new_counts_);
  Axpby(1.0, new_sums_.View(), 1.0, shared_sums_.View());
  for (size_t i = 0; i < new_counts_.size(); ++i) shared_counts_[i] += new_counts_[i];
  Unpack(1, shared_sums_.View(), shared_counts_, statistics_);
}

}  // namespace doppio

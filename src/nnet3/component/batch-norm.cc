#include "nnet3/component/batch-norm.h"

#include <cmath>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

// The two sums over the whole minibatch, in one message.
std::pair<CuSums, CuSums> OverAllRanks(const Shard& shard, CuSums first, CuSums second, CuSums pooled) {
  if (!shard.split()) return {first, second};
  Axpby(shard.weight(), first, 0.0, pooled.first(first.size()));
  Axpby(shard.weight(), second, 0.0, pooled.last(second.size()));
  shard.ranks->Sum(pooled);
  return {pooled.first(first.size()), pooled.last(second.size())};
}

}  // namespace

void BatchNormRecord::Declare(Fields& f) {
  f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension();
  f.Add(block_dim, "block-dim", "<BlockDim>", "Width of the blocks that share statistics").DefaultsTo(dim).Divides(dim);
  f.Add(epsilon, "epsilon", "<Epsilon>", "Added to the variance").Positive();
  f.Add(target_rms, "target-rms", "<TargetRms>", "Root mean square of each output column").Positive();
  f.Add(test_mode, "test-mode", "<TestMode>", "Use the stored statistics");
  f.Stored(count, "<Count>");
  f.Stored(mean, "<StatsMean>");
  f.Stored(variance, "<StatsVar>");
}

BatchNormFamily::BatchNormFamily(const BatchNormRecord& record) : settings_(record) {
  if (record.mean.size() != record.variance.size()) {
    Fail("there are {} means but {} variances", record.mean.size(), record.variance.size());
  }
  DoubleVector means = Converted<double>(record.mean);
  for (size_t i = 0; i < record.mean.size(); ++i) means.push_back(record.variance[i] + means[i] * means[i]);
  if (record.count == 0) means.clear();
  stats().emplace_back(2 * static_cast<size_t>(record.block_dim), means, record.count);
}

BatchNormRecord BatchNormFamily::Settings() const {
  BatchNormRecord record = settings_;
  const DoubleVector means = moments().Means();
  record.count = moments().count;
  record.mean.resize(record.block_dim);
  record.variance.resize(record.block_dim);
  for (int32_t i = 0; i < record.block_dim; ++i) {
    record.mean[i] = static_cast<float>(means[i]);
    record.variance[i] = static_cast<float>(means[record.block_dim + i] - means[i] * means[i]);
  }
  return record;
}

std::string BatchNormFamily::DescribeState() const {
  const BatchNormRecord record = Settings();
  if (record.count <= 0) return "";
  DoubleVector stddevs;
  for (const float variance : record.variance) stddevs.push_back(std::sqrt(std::max(variance, 0.0F)));
  return ", data-mean=" + Summarize(Converted<double>(record.mean)) + ", data-stddev=" + Summarize(stddevs);
}

StoredMoments BatchNormFamily::TestMoments() const {
  const ConstCuSums sums = moments().sums.View();
  return {moments().count, sums.first(settings_.block_dim), sums.last(settings_.block_dim)};
}

BatchNormFamily::Memo BatchNormFamily::ReserveMemo(const Batch& /*batch*/, Arena& arena) const {
  const auto sums = [&] { return arena.Array<double>(settings_.dim); };
  const auto block = [&] { return arena.Array<double>(settings_.block_dim); };
  const auto vector = [&] { return arena.Vector(settings_.dim); };
  return {{sums(), sums(), sums()},
          {block(), block(), block()},
          {vector(), vector(), vector()},
          sums(),
          sums(),
          vector(),
          vector(),
          arena.Array<double>(2 * settings_.dim)};
}

void BatchNormFamily::FindTransform(const Shard& shard, const NormBlock& block, Memo& memo) const {
  if (test_mode()) return TestTransform(norm_settings(), TestMoments(), memo.transform);
  memo.rows = block.mask.CountIn(block.in.shape());
  if (shard.split()) memo.rows = std::llround(shard.ranks->SumOnHost(shard.weight() * static_cast<double>(memo.rows)));
  const auto [sum, squares] = OverAllRanks(shard, memo.moments.sum, memo.moments.squares, memo.pooled);
  PoolMoments({sum, squares}, memo.rows, memo.batch);
  TrainingTransform(norm_settings(), memo.batch, TestMoments(), Limits(), memo.transform);
}

void BatchNormFamily::MeasureAndFindTransform(const Shard& shard, const NormBlock& block, Memo& memo) const {
  if (SumsAreFinal(shard)) {
    memo.rows = block.mask.CountIn(block.in.shape());
    return MeasureTransform(block, memo.moments, norm_settings(), memo.batch, TestMoments(), Limits(), memo.transform);
  }
  ComputeMoments(block, memo.moments);
  FindTransform(shard, block, memo);
}

NormDerivTransform BatchNormFamily::FindDerivTransform(const Shard& shard, const NormBlock& block,
                                                       ConstCuSubMatrix out_deriv, const Memo& memo) const {
  if (test_mode()) {
    doppio::Scale(0, memo.slope);
    doppio::Scale(0, memo.intercept);
  } else if (SumsAreFinal(shard)) {
    MeasureDerivTerms(block, out_deriv, norm_settings(), memo.batch, memo.transform, memo.deriv_sum, memo.deriv_dot,
                      memo.slope, memo.intercept);
  } else {
    ComputeNormDerivSums(block, memo.transform.center, out_deriv, memo.deriv_sum, memo.deriv_dot);
    const auto [sum, dot] = OverAllRanks(shard, memo.deriv_sum, memo.deriv_dot, memo.pooled);
    TrainingDerivTerms(norm_settings(), memo.batch, memo.rows, memo.transform.scale, sum, dot, memo.slope,
                       memo.intercept);
  }
  return {memo.transform.center, memo.transform.scale, memo.slope, memo.intercept};
}

void BatchNormFamily::Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const {
  const NormBlock block{in, batch.mask};
  test_mode() ? FindTransform(batch.shard, block, memo) : MeasureAndFindTransform(batch.shard, block, memo);
  ApplyNorm(block, memo.transform, 0, {}, out);
}

void BatchNormFamily::Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const {
  const NormBlock block{views.in, batch.mask};
  NormBackprop(block, FindDerivTransform(batch.shard, block, views.out_deriv, memo), views.out_deriv, views.in_deriv,
               {});
}

double BatchNormFamily::CountOf(const Memo& memo) const {
  const int32_t blocks = settings_.dim / settings_.block_dim;
  return static_cast<double>(memo.rows) * blocks;
}

void BatchNormFamily::StoreStats(const Batch& batch, ConstCuSubMatrix /*out*/, const Memo& memo) {
  if (test_mode() || !batch.store_stats) return;
  const CuSums sums = stats()[0].sums.View();
  AccumulateMoments(memo.batch, CountOf(memo), 1, 0, StoredMoments::Second::kRaw, sums.first(settings_.block_dim),
                    sums.last(settings_.block_dim));
  stats()[0].count += CountOf(memo);
}

void BatchNormFamily::ZeroStats() {
  if (!test_mode()) Component::ZeroStats();
}

bool BatchNormFamily::IsFinite() const {
  double sum = TestMoments().weight;
  for (const double value : Download(TestMoments().second)) sum += value;
  for (const double value : Download(TestMoments().first)) sum += value;
  return std::isfinite(sum);
}

void BatchNormFamily::EndStep(float stats_scale) {
  if (!test_mode()) Component::Scale(stats_scale);
}

}  // namespace doppio::nnet3

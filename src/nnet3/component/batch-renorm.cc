#include "nnet3/component/batch-renorm.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "nnet3/component/summary.h"

namespace doppio::nnet3 {
namespace {

constexpr size_t kClipped = 1;  // In stats(), after the moments.

}  // namespace

void BatchRenormRecord::Declare(Fields& f) {
  BatchNormRecord::Declare(f);
  f.Stored(training_begin, "<TrainingBegin>");
  f.Add(r_max, "r-max", "<RMaxCorrection>", "Final limit R on the scale correction").AtLeast(1);
  f.Add(d_max, "d-max", "<DMaxCorrection>", "Final limit D on the offset correction").AtLeast(0);
  f.Add(alpha, "alpha", "<Alpha>", "Share by which the moving statistics decay at each minibatch").Between(0, 1);
  f.Stored(moving_mean, "<MovingMean>");
  f.Stored(moving_stddev, "<MovingStddev>");
  f.Stored(average_count, "<AverageCount>");
  f.Stored(moving_count, "<MovingCount>").Late();
  f.Add(moving_stats, "moving-stats", "<MovingStats>",
        "pooled: sigma includes the spread between minibatches; stddev: it is the mean of their deviations")
      .OneOf({"pooled", "stddev"})
      .Late();
  f.Stored(num_minibatches, "<NumMinibatches>").AtLeast(0).Late();
  f.Add(warmup_minibatches, "warmup-minibatches", "<WarmupMinibatches>", "Minibatches at R = 1, D = 0")
      .AtLeast(0)
      .Late();
  f.Add(ramp_minibatches, "ramp-minibatches", "<RampMinibatches>", "Minibatches over which R and D then rise")
      .AtLeast(0)
      .Late();
  f.Stored(clipped, "<Clipped>").Late();
  f.Stored(clipped_count, "<ClippedCount>").Late();
}

// The proposals for Kaldi stored no weight, averaged deviations, and had no ramp.
void BatchRenormRecord::Upgrade(const Fields& f) {
  if (!f.Given("<MovingCount>")) moving_count = training_begin ? 0 : std::max(count, 1.0) / std::max(alpha, 0.01F);
  if (!f.Given("<MovingStats>")) moving_stats = "stddev";
  if (!f.Given("<WarmupMinibatches>")) warmup_minibatches = 0;
  if (!f.Given("<RampMinibatches>")) ramp_minibatches = 0;
}

std::unique_ptr<Component> ReadBatchNormOrRenorm(Reader& in) {
  BatchRenormRecord record;
  bool is_renorm = false;
  Fields f;
  record.BatchNormRecord::Declare(f);
  f.Stored(is_renorm, "<BatchRenorm>").Late();
  f.Stored(record.training_begin, "<TrainingBegin>").Late();
  f.Stored(record.r_max, "<RMaxCorrection>").AtLeast(1).Late();
  f.Stored(record.d_max, "<DMaxCorrection>").AtLeast(0).Late();
  f.Stored(record.alpha, "<RenormMomentum>").Between(0, 1).Late();
  f.Stored(record.moving_mean, "<MovingMean>").Late();
  f.Stored(record.moving_stddev, "<MovingStddv>").Late();
  f.Read(in, BatchNormComponent::kType);
  if (!is_renorm) return std::make_unique<BatchNormComponent>(record);
  record.Upgrade(f);
  return std::make_unique<BatchRenormComponent>(record);
}

BatchRenormComponent::BatchRenormComponent(const Record& record)
    : ComponentType(record), settings_(record), moving_(2 * static_cast<size_t>(record.block_dim)) {
  stats().emplace_back(2, record.clipped, record.clipped_count);
  if (record.moving_count > 0) SetMoving(record.moving_count, record.moving_mean, record.moving_stddev);
}

StoredMoments::Second BatchRenormComponent::Form() const {
  return settings_.moving_stats == "pooled" ? StoredMoments::Second::kWithEpsilon : StoredMoments::Second::kStddev;
}

void BatchRenormComponent::SetMoving(double weight, const DoubleVector& mean, const DoubleVector& stddev) {
  if (std::ssize(mean) != settings_.block_dim || stddev.size() != mean.size()) {
    Fail("there are {} moving means and {} deviations for block-dim={}", mean.size(), stddev.size(),
         settings_.block_dim);
  }
  DoubleVector both = mean;
  for (size_t i = 0; i < mean.size(); ++i) {
    both.push_back(Form() == StoredMoments::Second::kStddev ? stddev[i] : stddev[i] * stddev[i] + mean[i] * mean[i]);
  }
  moving_ = Statistic(both.size(), both, weight);
}

BatchRenormComponent::Record BatchRenormComponent::ToRecord() const {
  Record record = settings_;
  static_cast<BatchNormRecord&>(record) = Settings();
  record.training_begin = moving_.count <= 0;
  record.average_count = 1;
  record.moving_count = std::max(moving_.count, 0.0);
  record.moving_mean.assign(record.block_dim, 0);
  record.moving_stddev.assign(record.block_dim, 1);
  const DoubleVector means = moving_.Means();
  for (int32_t i = 0; i < record.block_dim && !record.training_begin; ++i) {
    const double second = means[record.block_dim + i];
    const double variance = Form() == StoredMoments::Second::kStddev ? second * second : second - means[i] * means[i];
    record.moving_mean[i] = means[i];
    record.moving_stddev[i] = std::sqrt(std::max<double>(variance, record.epsilon));
  }
  record.clipped = stats()[kClipped].Means();
  record.clipped_count = stats()[kClipped].count;
  return record;
}

std::string BatchRenormComponent::DescribeState() const {
  const Record record = ToRecord();
  std::string text = fmt::format(", minibatches-seen={}, r-limit={:g}, d-limit={:g}", record.num_minibatches,
                                 Limits().r_max, Limits().d_max);
  if (record.clipped_count > 0)
    text += fmt::format(", r-clipped={:.3g}, d-clipped={:.3g}", record.clipped[0], record.clipped[1]);
  if (!record.training_begin) {
    text += fmt::format(", moving-count={:g}, moving-mean={}, moving-stddev={}", record.moving_count,
                        Summarize(record.moving_mean), Summarize(record.moving_stddev));
  }
  return text + fmt::format(", count={:g}", record.count) + BatchNormFamily::DescribeState();
}

StoredMoments BatchRenormComponent::TestMoments() const {
  const ConstCuSums sums = moving_.sums.View();
  return {moving_.count, sums.first(settings_.block_dim), sums.last(settings_.block_dim), Form()};
}

RenormLimits BatchRenormComponent::Limits() const {
  const double since = settings_.num_minibatches - settings_.warmup_minibatches;
  const double step = since >= 0 ? 1 : 0;
  const double progress =
      settings_.ramp_minibatches == 0 ? step : std::clamp(since / settings_.ramp_minibatches, 0.0, 1.0);
  return {1 + progress * (settings_.r_max - 1), progress * settings_.d_max};
}

void BatchRenormComponent::SetLimits(RenormLimits limits) {
  if (!(limits.r_max >= 1)) Fail("r-max={:g} is out of range; it must be at least 1", limits.r_max);
  if (!(limits.d_max >= 0)) Fail("d-max={:g} is out of range; it must be at least 0", limits.d_max);
  settings_.r_max = static_cast<float>(limits.r_max);
  settings_.d_max = static_cast<float>(limits.d_max);
  settings_.warmup_minibatches = 0;
  settings_.ramp_minibatches = 0;
}

void BatchRenormComponent::StoreStats(const Batch& batch, ConstCuSubMatrix out, const Memo& memo) {
  if (test_mode() || memo.rows == 0) return;
  ReplaceNonFinite(TestMoments(), settings_.epsilon, memo.batch);
  BatchNormFamily::StoreStats(batch, out, memo);
  if (batch.store_stats) {
    CountClipped(memo.batch, stats()[kClipped].sums.View());
    stats()[kClipped].count += settings_.block_dim;
  }
  if (!batch.update_running_stats) return;
  const double decay = moving_.count > 0 ? 1 - double{settings_.alpha} : 0;
  const CuSums sums = moving_.sums.View();
  AccumulateMoments(memo.batch, CountOf(memo), decay, settings_.epsilon, Form(), sums.first(settings_.block_dim),
                    sums.last(settings_.block_dim));
  moving_.count = decay * moving_.count + CountOf(memo);
}

void BatchRenormComponent::EndStep(float stats_scale) {
  BatchNormFamily::EndStep(stats_scale);
  if (!test_mode() && settings_.num_minibatches < std::numeric_limits<int32_t>::max()) ++settings_.num_minibatches;
}

// Training computes r * (x - m) / s + d, which is (x - mu') / sigma' for sigma' = s / r and mu' = m - d * sigma'.
// Taking the pass's own m and s instead would drop r and d, which the layers above have adapted to.
void BatchRenormComponent::AdoptStats() {
  if (test_mode() || moments().count <= 0) return;
  const Record old = ToRecord();
  const RenormLimits limits = old.training_begin ? RenormLimits() : Limits();
  const DoubleVector means = moments().Means();
  DoubleVector mean(old.block_dim);
  DoubleVector stddev(old.block_dim);
  for (size_t i = 0; i < mean.size(); ++i) {
    const double m = means[i];
    const double s = std::sqrt(std::max(means[mean.size() + i] - m * m, 0.0) + settings_.epsilon);
    const double r = std::clamp(s / old.moving_stddev[i], 1 / limits.r_max, limits.r_max);
    const double d = std::clamp((m - old.moving_mean[i]) / old.moving_stddev[i], -limits.d_max, limits.d_max);
    stddev[i] = s / r;
    mean[i] = m - d * stddev[i];
  }
  // The weight stays, so that further training moves the statistics at the same pace.
  SetMoving(old.training_begin ? moments().count : moving_.count, mean, stddev);
}

void BatchRenormComponent::Scale(float scale) {
  BatchNormFamily::Scale(scale);
  moving_.Scale(scale);
  if (scale == 0) settings_.num_minibatches = 0;
}

void BatchRenormComponent::Add(float scale, const Component& other) {
  const auto& theirs = dynamic_cast<const BatchRenormComponent&>(other);
  if (theirs.Form() != Form()) {
    Fail("one has moving-stats={}, the other {}", settings_.moving_stats, theirs.settings_.moving_stats);
  }
  if (theirs.settings_.epsilon != settings_.epsilon) {  // The moving statistics include it.
    Fail("one has epsilon={:g}, the other {:g}", settings_.epsilon, theirs.settings_.epsilon);
  }
  BatchNormFamily::Add(scale, other);
  moving_.Add(scale, theirs.moving_);
  settings_.num_minibatches = std::max(settings_.num_minibatches, theirs.settings_.num_minibatches);
}

void BatchRenormComponent::ListStatistics(std::vector<Statistic*>& list) {
  BatchNormFamily::ListStatistics(list);
  list.push_back(&moving_);
}

}  // namespace doppio::nnet3

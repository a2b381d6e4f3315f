// Batch renormalization (Ioffe, 2017). With m and s from the minibatch, and mu and sigma the moving values before it:
//
//   y = target_rms * (r * (x - m) / s + d)     r = clip(s / sigma, 1 / R, R)     d = clip((m - mu) / sigma, -D, D)
//
// r and d count as constants in the derivative. While nothing is clipped, training computes what test mode does:
// y = target_rms * (x - mu) / sigma. With R = 1 and D = 0 it is batch normalization.
#pragma once

#include <memory>

#include "nnet3/component/batch-norm.h"

namespace doppio::nnet3 {

struct BatchRenormRecord : BatchNormRecord {
  bool training_begin = true;  // No moving statistics yet.
  float r_max = 3;
  float d_max = 5;
  float alpha = 0.01F;
  DoubleVector moving_mean;
  DoubleVector moving_stddev;  // Includes epsilon.
  double average_count = 1;
  double moving_count = 0;
  std::string moving_stats = "pooled";
  int32_t num_minibatches = 0;
  int32_t warmup_minibatches = 100;
  int32_t ramp_minibatches = 1000;
  DoubleVector clipped;  // The shares of columns in which r, and d, hit their limits lately.
  double clipped_count = 0;

  void Declare(Fields& f);
  void Upgrade(const Fields& f);
};

class BatchRenormComponent final : public ComponentType<BatchRenormComponent, BatchNormFamily> {
 public:
  static constexpr std::string_view kType = "BatchRenormComponent";
  using Record = BatchRenormRecord;

  explicit BatchRenormComponent(const Record& record);
  Record ToRecord() const;

  // R and D rise from (1, 0) to (r-max, d-max) over the ramp, which follows the warm-up.
  RenormLimits Limits() const override;

  // Takes effect at once, and ends the ramp.
  void SetLimits(RenormLimits limits);

  void StoreStats(const Batch& batch, ConstCuSubMatrix out, const Memo& memo) override;
  void EndStep(float stats_scale) override;
  void AdoptStats() override;

  // The moving statistics are sums weighted by frames. So scaling leaves mu and sigma alone, and an average of models
  // does not depend on their order.
  void Scale(float scale) override;
  void Add(float scale, const Component& other) override;
  void ListStatistics(std::vector<Statistic*>& list) override;

 protected:
  std::string DescribeState() const override;
  StoredMoments TestMoments() const override;

 private:
  StoredMoments::Second Form() const;
  void SetMoving(double weight, const DoubleVector& mean, const DoubleVector& stddev);

  Record settings_;
  Statistic moving_;  // weight * mu, then the second moment in its Form().
};

// Reads a <BatchNormComponent>. An early proposal for Kaldi kept renormalization inside that type, and such a
// component becomes a BatchRenormComponent.
std::unique_ptr<Component> ReadBatchNormOrRenorm(Reader& in);

}  // namespace doppio::nnet3

// Normalization of each column over the valid rows of a minibatch. There is no learned scale or offset.
#pragma once

#include "cudamatrix/norm-coefficients.h"
#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

struct BatchNormRecord {
  int32_t dim = 0;
  int32_t block_dim = 0;
  float epsilon = 1e-3F;
  float target_rms = 1;
  bool test_mode = false;
  double count = 0;
  Vector mean;
  Vector variance;

  void Declare(Fields& f);
};

struct NormMemo {
  ColumnMoments moments;
  BatchMoments batch;
  NormTransform transform;
  CuSums deriv_sum;
  CuSums deriv_dot;
  CuSubVector slope;
  CuSubVector intercept;
  CuSums pooled;     // Two of the sums above, side by side, over all ranks.
  int64_t rows = 0;  // Likewise.
};

// What batch normalization and batch renormalization share. They differ only in the statistics that they keep.
class BatchNormFamily : public ComponentWithMemo<NormMemo> {
 public:
  explicit BatchNormFamily(const BatchNormRecord& record);

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {.backprop_reads_input = true, .in_place = true}; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
  void StoreStats(const Batch& batch, ConstCuSubMatrix out, const Memo& memo) override;
  void ZeroStats() override;
  bool IsFinite() const override;

  // The first halves of Propagate and Backprop, for the planner's fused passes. Out of test mode, the first takes the
  // block's moments from the memo.
  void FindTransform(const Shard& shard, const NormBlock& block, Memo& memo) const;
  void MeasureAndFindTransform(const Shard& shard, const NormBlock& block, Memo& memo) const;  // Only in training.
  NormDerivTransform FindDerivTransform(const Shard& shard, const NormBlock& block, ConstCuSubMatrix out_deriv,
                                        const Memo& memo) const;

  bool test_mode() const { return settings_.test_mode; }
  void SetTestMode(bool test_mode) { settings_.test_mode = test_mode; }
  bool HasTestStats() const { return TestMoments().weight > 0; }

  // After each training step: lets the statistics decay.
  virtual void EndStep(float stats_scale);

  // After ZeroStats and a pass over some data: from now on, test mode computes what that pass did on average.
  virtual void AdoptStats() {}

 protected:
  std::string DescribeState() const override;
  virtual StoredMoments TestMoments() const;
  virtual RenormLimits Limits() const { return {}; }

  BatchNormRecord Settings() const;
  NormSettings norm_settings() const { return {settings_.block_dim, settings_.epsilon, settings_.target_rms}; }
  double CountOf(const Memo& memo) const;

  // The sums of x, then of x^2, per column of a block.
  const Statistic& moments() const { return stats()[0]; }

 private:
  bool SumsAreFinal(const Shard& shard) const { return !shard.split() && settings_.block_dim == settings_.dim; }

  BatchNormRecord settings_;
};

// y = target_rms * (x - mean) / sqrt(variance + epsilon). In test mode the stored statistics stand in for the
// minibatch's.
class BatchNormComponent final : public ComponentType<BatchNormComponent, BatchNormFamily> {
 public:
  static constexpr std::string_view kType = "BatchNormComponent";
  using Record = BatchNormRecord;
  using ComponentType::ComponentType;
  Record ToRecord() const { return Settings(); }
};

}  // namespace doppio::nnet3

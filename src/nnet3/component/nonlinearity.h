// Pointwise nonlinearities and the two softmaxes, with their statistics and self-repair.
#pragma once

#include "cudamatrix/activations.h"
#include "cudamatrix/norm-block.h"
#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

struct NonlinearityRecord {
  static constexpr float kUnset = -1000;  // A threshold that takes the type's own value.

  int32_t dim = 0;
  int32_t block_dim = 0;
  Vector value_avg;
  Vector deriv_avg;
  double count = 0;
  Vector oderiv_rms;
  double oderiv_count = 0;
  double num_dims_self_repaired = 0;
  double num_dims_processed = 0;
  float lower_threshold = kUnset;
  float upper_threshold = kUnset;
  float self_repair_scale = 0;

  void Declare(Fields& f);
};

struct NonlinearityMemo {
  CuSubVector repair_storage;
  ConstCuSubVector repair;  // Empty unless this step repairs.
};

// Self-repair nudges the input of a unit that is nearly always saturated, or for a rectifier always off or always on.
// It runs in a random half of the steps, at twice the strength.
class Nonlinearity : public ComponentWithMemo<NonlinearityMemo> {
 public:
  using Record = NonlinearityRecord;

  Nonlinearity(Activation activation, const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {.backprop_reads_output = true, .in_place = true}; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
  void StoreStats(const Batch& batch, ConstCuSubMatrix out, const Memo& memo) override;
  void PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) override;

  // The same statistics for a rectifier that is fused into a normalization, whose passes have the sums at hand.
  void StoreRectifierStats(const Batch& batch, ColumnMoments moments);
  void ChooseRepair(const Batch& batch, Memo& memo);
  CuSums DerivSquaresToAddTo(const Batch& batch);  // Empty if this step stores none.

 protected:
  std::string DescribeState() const override;

 private:
  enum Stat { kValues, kSlopes, kDerivSquares, kRepairs };

  bool IsPointwise() const { return activation_ != Activation::kSoftmax && activation_ != Activation::kLogSoftmax; }
  bool CountRows(const Batch& batch);

  Activation activation_;
  Record settings_;
};

template <typename T, Activation kActivation>
class NonlinearityType : public ComponentType<T, Nonlinearity> {
 public:
  explicit NonlinearityType(const NonlinearityRecord& record) : ComponentType<T, Nonlinearity>(kActivation, record) {}
};

struct RectifiedLinearComponent final : NonlinearityType<RectifiedLinearComponent, Activation::kRectifier> {
  static constexpr std::string_view kType = "RectifiedLinearComponent";
  using NonlinearityType::NonlinearityType;
};

struct SigmoidComponent final : NonlinearityType<SigmoidComponent, Activation::kSigmoid> {
  static constexpr std::string_view kType = "SigmoidComponent";
  using NonlinearityType::NonlinearityType;
};

struct TanhComponent final : NonlinearityType<TanhComponent, Activation::kTanh> {
  static constexpr std::string_view kType = "TanhComponent";
  using NonlinearityType::NonlinearityType;
};

struct SoftmaxComponent final : NonlinearityType<SoftmaxComponent, Activation::kSoftmax> {
  static constexpr std::string_view kType = "SoftmaxComponent";
  using NonlinearityType::NonlinearityType;
};

struct LogSoftmaxComponent final : NonlinearityType<LogSoftmaxComponent, Activation::kLogSoftmax> {
  static constexpr std::string_view kType = "LogSoftmaxComponent";
  using NonlinearityType::NonlinearityType;
};

}  // namespace doppio::nnet3

#pragma once

#include "cudamatrix/lstm.h"
#include "nnet3/component/component-type.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::nnet3 {

struct LstmMemo {
  bool repairs = false;
};

// All of an LSTM layer but its affine parts; cudamatrix/lstm.h has the formulas. The parameters are the peepholes.
// Self-repair draws no coin, and goes by the statistics of the minibatches before, so at first it repairs every cell.
class LstmNonlinearityComponent final
    : public ComponentType<LstmNonlinearityComponent, ComponentWithMemo<LstmMemo, UpdatableComponent>> {
 public:
  static constexpr std::string_view kType = "LstmNonlinearityComponent";
  struct Record {
    LearningOptions learning;
    Matrix peepholes;
    Matrix value_avg;
    Matrix deriv_avg;
    Vector repair_config;  // The units' thresholds, then their scales.
    Vector repair_shares;
    bool use_dropout = false;
    double count = 0;

    // For initialization.
    int32_t cell_dim = 0;
    float param_stddev = 1;
    float sigmoid_threshold = 0.05F;
    float tanh_threshold = 0.2F;
    float repair_scale = 1e-5F;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit LstmNonlinearityComponent(const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return kLstmUnits * cells_ + (use_dropout_ ? kLstmMasks : 0); }
  int32_t OutputDim() const override { return 2 * cells_; }
  Traits traits() const override { return {.backprop_reads_input = true}; }

  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

  std::vector<Preconditioner> MakePreconditioners() const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

 protected:
  std::string DescribeState() const override;

 private:
  enum Stat { kValues, kSlopes, kRepairs };

  int32_t cells_;
  bool use_dropout_;
  LstmRepairRule rule_{};
  CuVector repair_;  // The same for all steps of a recurrence, so no memo has a copy.
};

}  // namespace doppio::nnet3

// Means and deviations over time, in two stages: extraction sums short blocks, and pooling sums windows of those.
// A window holds the frames that are computable, and is never padded.
#pragma once

#include "cudamatrix/pooling.h"
#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

// y = [count, sum of x, sum of x^2] over the block of output_period frames that holds t.
class StatisticsExtractionComponent final
    : public ComponentType<StatisticsExtractionComponent, ComponentWithMemo<PoolingWindows>> {
 public:
  static constexpr std::string_view kType = "StatisticsExtractionComponent";
  struct Record {
    int32_t input_dim = 0;
    int32_t input_period = 1;
    int32_t output_period = 1;
    bool include_variance = true;
    void Declare(Fields& f);
  };

  explicit StatisticsExtractionComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.input_dim; }
  int32_t OutputDim() const override { return 1 + settings_.input_dim * (settings_.include_variance ? 2 : 1); }
  Traits traits() const override { return {.backprop_reads_input = true}; }
  InputPattern Pattern() const override;

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  Record settings_;
};

struct PoolingMemo {
  PoolingWindows windows;
  CuSubMatrix counts;
};

// y = [ln count, means, deviations] of extracted statistics. It exists only where t is a multiple of the input period.
class StatisticsPoolingComponent final
    : public ComponentType<StatisticsPoolingComponent, ComponentWithMemo<PoolingMemo>> {
 public:
  static constexpr std::string_view kType = "StatisticsPoolingComponent";
  struct Record {
    int32_t input_dim = 0;
    int32_t input_period = 1;
    int32_t left_context = 0;
    int32_t right_context = 0;
    PoolingRule rule{.variance_floor = 1e-10F};
    void Declare(Fields& f);
  };

  explicit StatisticsPoolingComponent(const Record& record);
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.input_dim; }
  int32_t OutputDim() const override { return settings_.rule.log_counts + settings_.input_dim - 1; }
  Traits traits() const override { return {.backprop_reads_output = true}; }
  InputPattern Pattern() const override;

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  Record settings_;
};

}  // namespace doppio::nnet3

// Components that keep the derivatives of a recurrence from exploding.
#pragma once

#include "cudamatrix/clipping.h"
#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

// The verdicts on the rows of one call. In training they are found before Backprop, so that they can be counted.
struct TruncationMemo {
  std::span<const int32_t> times;
  CuSubMatrix verdicts;
  bool judged = false;

  static TruncationMemo Reserve(const Batch& batch, Arena& arena);

  // `counts` has the rows that are clipped, zeroed and at a boundary, or the first of those alone.
  void JudgeAndCount(const TruncationRule& rule, const Batch& batch, ConstCuSubMatrix out_deriv, Statistic& counts);
  void Apply(const TruncationRule& rule, const BackpropViews& views) const;
};

// y = scale * x, in test mode too. Each row of the derivative is limited in norm, and at the boundaries that lie every
// zeroing-interval frames a large one is zeroed.
class BackpropTruncationComponent final
    : public ComponentType<BackpropTruncationComponent, ComponentWithMemo<TruncationMemo>> {
 public:
  static constexpr std::string_view kType = "BackpropTruncationComponent";
  struct Record {
    int32_t dim = 0;
    TruncationRule rule{.clipping_threshold = 30, .zeroing_threshold = 15, .zeroing_interval = 20};
    double clipped = 0;
    double zeroed = 0;
    double processed = 0;
    double boundaries = 0;
    void Declare(Fields& f);
  };

  explicit BackpropTruncationComponent(const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return dim_; }
  int32_t OutputDim() const override { return dim_; }
  Traits traits() const override { return {.in_place = true}; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override { return Memo::Reserve(batch, arena); }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 protected:
  std::string DescribeState() const override;

 private:
  int32_t dim_;
  TruncationRule rule_;
};

struct ClipGradientMemo {
  TruncationMemo rows;
  CuSubMatrix excess;
  CuSums numbers;  // Of self-repair: its strength, and three sums of norms.
  bool may_repair = false;
};

// y = x. The derivative is limited element by element, or in the norm of each row. While too many rows are clipped,
// self-repair turns the derivative toward shrinking x, in a random half of the steps, and keeps its mean norm.
class ClipGradientComponent final : public ComponentType<ClipGradientComponent, ComponentWithMemo<ClipGradientMemo>> {
 public:
  static constexpr std::string_view kType = "ClipGradientComponent";
  struct Record {
    int32_t dim = 0;
    float threshold = 15;
    bool norm_based = false;
    float repair_threshold = 0.01F;
    float repair_target = 0;
    float repair_scale = 1;
    int32_t clipped = 0;
    int32_t processed = 0;
    int32_t calls_repaired = 0;
    int32_t calls = 0;

    void Declare(Fields& f);
    void Upgrade(const Fields& f);
  };

  explicit ClipGradientComponent(const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {.backprop_reads_input = CanRepair()}; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void PrepareBackprop(const Batch& batch, ConstCuSubMatrix out_deriv, Memo& memo) override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 protected:
  std::string DescribeState() const override;

 private:
  enum Stat { kClipped, kCalls, kCallsRepaired };

  bool CanRepair() const { return settings_.repair_scale > 0 && settings_.repair_threshold < 1; }
  TruncationRule Rule() const { return {.clipping_threshold = settings_.threshold}; }
  double ClippedShare() const;

  Record settings_;
};

}  // namespace doppio::nnet3

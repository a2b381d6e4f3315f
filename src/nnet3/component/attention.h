#pragma once

#include "cudamatrix/attention.h"
#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

struct AttentionMemo {
  AttentionLayout layout;
  CuSubMatrix weights;
  CuSubMatrix score_derivs;
};

// Time-restricted self-attention (Povey et al., 2018). With t_j = t + (j - left inputs) * stride, each head computes
//   w = softmax over j of (key_scale * query(t) . key(t_j) + bias(t)[j]),   y(t) = [sum of w_j value(t_j), w].
class RestrictedAttentionComponent final
    : public ComponentType<RestrictedAttentionComponent, ComponentWithMemo<AttentionMemo>> {
 public:
  static constexpr std::string_view kType = "RestrictedAttentionComponent";
  struct Record {
    int32_t heads = 1;
    int32_t key_dim = 0;
    int32_t value_dim = 0;
    int32_t left = 0;
    int32_t right = 0;
    int32_t stride = 1;
    int32_t left_required = -1;
    int32_t right_required = -1;
    bool output_context = true;
    float key_scale = -1;

    // Sums, which are empty until something has been counted.
    double count = 0;
    DoubleVector entropies;
    DoubleMatrix posteriors;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit RestrictedAttentionComponent(const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return settings_.heads * Layout().head_input_dim(); }
  int32_t OutputDim() const override { return settings_.heads * Layout().head_output_dim(); }
  Traits traits() const override { return {.backprop_reads_input = true}; }
  InputPattern Pattern() const override;

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override;
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void StoreStats(const Batch& batch, ConstCuSubMatrix out, const Memo& memo) override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 protected:
  std::string DescribeState() const override;

 private:
  enum { kEntropies, kPosteriors };

  AttentionLayout Layout() const;

  Record settings_;
};

}  // namespace doppio::nnet3

// Components that scale, shift or multiply element by element, and are not trained.
#pragma once

#include "nnet3/component/component-type.h"

namespace doppio::nnet3 {

// y is the product of the consecutive blocks of x.
class ElementwiseProductComponent final : public ComponentType<ElementwiseProductComponent, ComponentWithMemo<NoMemo>> {
 public:
  static constexpr std::string_view kType = "ElementwiseProductComponent";
  struct Record {
    int32_t input_dim = 0;
    int32_t output_dim = 0;
    void Declare(Fields& f);
  };

  explicit ElementwiseProductComponent(const Record& record);
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.input_dim; }
  int32_t OutputDim() const override { return settings_.output_dim; }
  Traits traits() const override { return {.backprop_reads_input = true}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;

 private:
  Record settings_;
};

// The base of the two below. Scaling and averaging models leaves its values alone.
class FixedVectorComponent : public ComponentWithMemo<NoMemo> {
 public:
  explicit FixedVectorComponent(const Vector& values);

  int32_t InputDim() const override { return static_cast<int32_t>(values_.size()); }
  int32_t OutputDim() const override { return InputDim(); }
  Traits traits() const override { return {.in_place = true}; }
  bool IsFinite() const override;

 protected:
  std::string DescribeState() const override;
  ConstCuSubVector values() const { return values_.View(); }

 private:
  CuVector values_;
};

// y = scales * x
class FixedScaleComponent final : public ComponentType<FixedScaleComponent, FixedVectorComponent> {
 public:
  static constexpr std::string_view kType = "FixedScaleComponent";
  struct Record {
    Vector scales;
    std::string file;
    int32_t dim = 0;
    float scale = 0;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit FixedScaleComponent(const Record& record) : ComponentType(record.scales) {}
  Record ToRecord() const { return {Download(values())}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
};

// y = x + bias
class FixedBiasComponent final : public ComponentType<FixedBiasComponent, FixedVectorComponent> {
 public:
  static constexpr std::string_view kType = "FixedBiasComponent";
  struct Record {
    Vector bias;
    std::string file;
    int32_t dim = 0;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit FixedBiasComponent(const Record& record) : ComponentType(record.bias) {}
  Record ToRecord() const { return {Download(values())}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
};

}  // namespace doppio::nnet3

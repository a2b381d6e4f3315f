// Components that scale, shift or multiply element by element.
#pragma once

#include "nnet3/component/component-type.h"
#include "nnet3/component/updatable-component.h"

namespace doppio {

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

// y = scales * x
class NaturalGradientPerElementScaleComponent final
    : public ComponentType<NaturalGradientPerElementScaleComponent, ComponentWithMemo<NoMemo, UpdatableComponent>> {
 public:
  static constexpr std::string_view kType = "NaturalGradientPerElementScaleComponent";
  struct Record {
    LearningOptions learning;
    Vector scales;
    NaturalGradientOptions natural{.rank = 8, .update_period = 10};

    // For initialization.
    std::string file;
    int32_t dim = 0;
    float param_mean = 1;
    float param_stddev = 0;

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit NaturalGradientPerElementScaleComponent(const Record& record);
  Record ToRecord() const { return {learning(), Download(parameters()), natural_}; }

  int32_t InputDim() const override { return static_cast<int32_t>(parameters().size()); }
  int32_t OutputDim() const override { return InputDim(); }
  Traits traits() const override { return {}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
  std::vector<Preconditioner> MakePreconditioners() const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

 protected:
  std::string DescribeState() const override;

 private:
  NaturalGradientOptions natural_;
};

// y = scales * x + offsets in each block. As in Kaldi, the forward pass keeps the scales at least 1e-4 from zero.
class ScaleAndOffsetComponent final
    : public ComponentType<ScaleAndOffsetComponent, ComponentWithMemo<NoMemo, UpdatableComponent>> {
 public:
  static constexpr std::string_view kType = "ScaleAndOffsetComponent";
  struct Record {
    LearningOptions learning;
    int32_t dim = 0;
    Vector scales;
    Vector offsets;
    bool use_natural_gradient = true;
    int32_t rank = 20;
    int32_t block_dim = 0;  // For initialization.

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit ScaleAndOffsetComponent(const Record& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return dim_; }
  int32_t OutputDim() const override { return dim_; }
  Traits traits() const override { return {}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
  std::vector<Preconditioner> MakePreconditioners() const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

 protected:
  std::string DescribeState() const override;

 private:
  ConstCuSubVector scales() const { return parameters().first(block_dim_); }
  ConstCuSubVector offsets() const { return parameters().last(block_dim_); }

  int32_t dim_;
  int32_t block_dim_;
  bool use_natural_gradient_;
  int32_t rank_;
};

// The base of the two below, whose values are not trained, scaled or averaged.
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

}  // namespace doppio

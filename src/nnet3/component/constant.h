#pragma once

#include "nnet3/component/component-type.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::nnet3 {

// y is the same vector in every row. If that is not updatable, the component has no parameters.
class ConstantFamily : public UpdatableComponent {
 public:
  struct Settings {
    LearningOptions learning;
    Vector values;
    int32_t input_dim = 0;
    bool is_updatable = true;
    bool use_natural_gradient = true;

    // For initialization.
    int32_t dim = 0;
    float mean = 0;
    float stddev = 0;

    void DeclareOutput(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit ConstantFamily(const Settings& settings);

  int32_t OutputDim() const override { return static_cast<int32_t>(values().size()); }
  Traits traits() const override { return {}; }
  void Forward(const Batch& batch, Spliced in, CuSubMatrix out, std::any& memo) const override;
  void Backward(const Batch& batch, const BackpropViews& views, std::any& memo) const override;
  std::vector<Preconditioner> MakePreconditioners() const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;
  bool IsFinite() const override;

 protected:
  Settings CurrentSettings() const;
  int32_t input_dim() const { return settings_.input_dim; }
  std::string DescribeState() const override;

 private:
  ConstCuSubVector values() const { return settings_.is_updatable ? parameters() : fixed_.View(); }

  Settings settings_;
  CuVector fixed_;
};

// It reads nothing; the node's descriptor only gives a dimension.
class ConstantComponent final : public ComponentType<ConstantComponent, ConstantFamily> {
 public:
  static constexpr std::string_view kType = "ConstantComponent";
  struct Record : Settings {
    void Declare(Fields& f);
  };

  using ComponentType::ComponentType;
  Record ToRecord() const { return {CurrentSettings()}; }
  int32_t InputDim() const override { return OutputDim(); }
  InputPattern Pattern() const override { return {.offsets = {}}; }
};

// It exists where its input does.
class ConstantFunctionComponent final : public ComponentType<ConstantFunctionComponent, ConstantFamily> {
 public:
  static constexpr std::string_view kType = "ConstantFunctionComponent";
  struct Record : Settings {
    void Declare(Fields& f);
  };

  using ComponentType::ComponentType;
  Record ToRecord() const { return {CurrentSettings()}; }
  int32_t InputDim() const override { return input_dim(); }
};

}  // namespace doppio::nnet3

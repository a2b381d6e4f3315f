// Components whose parameters are one vector: a scale, an offset or the output itself.
#pragma once

#include "nnet3/component/component-type.h"
#include "nnet3/component/updatable-component.h"

namespace doppio {

struct VectorRecord {
  LearningOptions learning;
  Vector values;
  int32_t dim = 0;
  bool use_natural_gradient = true;

  // For initialization.
  std::string file = {};
  float mean = 0;
  float stddev = 0;

  void DeclareSources(Fields& f);
  void LoadOrDraw(const Fields& f, int32_t size, ParameterRandom& random);
};

// y = scales * x
class PerElementScaleComponent final
    : public ComponentType<PerElementScaleComponent, ComponentWithMemo<NoMemo, UpdatableComponent>> {
 public:
  static constexpr std::string_view kType = "PerElementScaleComponent";
  struct Record : VectorRecord {
    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit PerElementScaleComponent(const Record& record);
  Record ToRecord() const { return {{learning(), Download(parameters())}}; }

  int32_t InputDim() const override { return static_cast<int32_t>(parameters().size()); }
  int32_t OutputDim() const override { return InputDim(); }
  Traits traits() const override { return {}; }
  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
  std::vector<Preconditioner> MakePreconditioners() const override { return {}; }
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

 protected:
  std::string DescribeState() const override;
};

// y = x + offsets in each block.
class PerElementOffsetComponent final
    : public ComponentType<PerElementOffsetComponent, ComponentWithMemo<NoMemo, UpdatableComponent>> {
 public:
  static constexpr std::string_view kType = "PerElementOffsetComponent";
  struct Record : VectorRecord {
    int32_t block_dim = 0;  // For initialization.

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit PerElementOffsetComponent(const Record& record);
  Record ToRecord() const { return {{learning(), Download(parameters()), dim_, use_natural_gradient_}}; }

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
  int32_t BlockDim() const { return static_cast<int32_t>(parameters().size()); }

  int32_t dim_;
  bool use_natural_gradient_;
};

// y is the same vector in every row. If that is not updatable, the component has no parameters.
class ConstantFamily : public UpdatableComponent {
 public:
  struct Settings : VectorRecord {
    int32_t input_dim = 0;
    bool is_updatable = true;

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

}  // namespace doppio

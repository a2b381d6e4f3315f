// Components that learn a scale or an offset for each column.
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
  void LoadOrDraw(const Fields& f, std::string_view file_key, int32_t size, ParameterRandom& random);
};

// y = scales * x
class LearnedScaleFamily : public ComponentWithMemo<NoMemo, UpdatableComponent> {
 public:
  explicit LearnedScaleFamily(const VectorRecord& record);

  int32_t InputDim() const override { return static_cast<int32_t>(parameters().size()); }
  int32_t OutputDim() const override { return InputDim(); }
  Traits traits() const override { return {}; }

  void Propagate(const Batch& batch, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override;
  void Backprop(const Batch& batch, const BackpropViews& views, const Memo& memo) const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;

 protected:
  std::string DescribeState() const override;
  VectorRecord Settings() const { return {learning(), Download(parameters())}; }
};

class PerElementScaleComponent final : public ComponentType<PerElementScaleComponent, LearnedScaleFamily> {
 public:
  static constexpr std::string_view kType = "PerElementScaleComponent";
  struct Record : VectorRecord {
    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };
  using ComponentType::ComponentType;
  Record ToRecord() const { return {Settings()}; }
};

class NaturalGradientPerElementScaleComponent final
    : public ComponentType<NaturalGradientPerElementScaleComponent, LearnedScaleFamily> {
 public:
  static constexpr std::string_view kType = "NaturalGradientPerElementScaleComponent";
  struct Record : VectorRecord {
    NaturalGradientOptions natural{.rank = 8, .update_period = 10};

    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };
  explicit NaturalGradientPerElementScaleComponent(const Record& record)
      : ComponentType(record), natural_(record.natural) {}
  Record ToRecord() const { return {Settings(), natural_}; }

  std::vector<Preconditioner> MakePreconditioners() const override;

 private:
  NaturalGradientOptions natural_;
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

}  // namespace doppio

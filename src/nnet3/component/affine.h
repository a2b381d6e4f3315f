// The affine family: y(t) = b + sum over k of W_k x(t + offset_k).
#pragma once

#include <vector>

#include "cudamatrix/epilogue.h"
#include "nnet3/component/component-type.h"
#include "nnet3/component/updatable-component.h"

namespace doppio::nnet3 {

// The settings of all five types. Each declares the ones that it has.
struct AffineRecord {
  LearningOptions learning;
  Matrix weights;  // [W_0 W_1 ...], in the order of the offsets.
  Vector bias;     // Empty for none.
  std::vector<int32_t> time_offsets{0};
  float orthonormal_constraint = 0;
  bool use_natural_gradient = true;
  NaturalGradientOptions in;
  NaturalGradientOptions out;

  // For initialization.
  std::string matrix_file;
  int32_t input_dim = 0;
  int32_t output_dim = 0;
  bool use_bias = true;
  float param_stddev = 0;
  float bias_mean = 0;
  float bias_stddev = 1;

  void DeclareDims(Fields& f);
  void DeclareMatrixFile(Fields& f);
  void DeclareWeightKeys(Fields& f);
  void DeclareBiasKeys(Fields& f);
  void DeclareWeightsAndBias(Fields& f);
  Field& DeclareConstraint(Fields& f);
  void DeclareRanks(Fields& f, std::string_view in_token, std::string_view out_token);
  void DeclareHistory(Fields& f);
  void DeclareUpdatePeriod(Fields& f);
  void DeclareAlpha(Fields& f);
  void Initialize(const Fields& f, ParameterRandom& random);
  void Check() const;
};

class AffineFamily : public UpdatableComponent {
 public:
  explicit AffineFamily(AffineRecord record);

  int32_t InputDim() const override { return spliced_dim_ / static_cast<int32_t>(settings_.time_offsets.size()); }
  int32_t OutputDim() const override { return output_dim_; }
  int32_t SplicedDim() const { return spliced_dim_; }
  Traits traits() const override { return {.spliced = true}; }
  InputPattern Pattern() const override { return {settings_.time_offsets}; }

  void Forward(const Batch& batch, Spliced in, CuSubMatrix out, std::any& memo) const override;
  void Backward(const Batch& batch, const BackpropViews& views, std::any& memo) const override;

  // Forward, with the passes that the planner has fused into it.
  void ForwardThen(Spliced in, CuSubMatrix out, const Epilogue& epilogue) const;
  void ForwardRectified(Spliced in, CuSubMatrix out) const;

  // Backward for all the pieces at once, which lets a GPU run it as one convolution.
  void BackwardSpliced(ConstCuSubMatrix out_deriv, bool add, std::span<const CuSubMatrix> in_derivs) const;

  std::vector<Preconditioner> MakePreconditioners() const override;
  void AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const override;
  bool IsConstrained() const override { return settings_.orthonormal_constraint != 0; }
  void Constrain(Arena& scratch) override;

  AffineRecord Settings() const;
  CuSubMatrix weights() { return WeightsIn(parameters()); }

 protected:
  std::string DescribeState() const override;
  virtual bool UsesNaturalGradient() const { return settings_.use_natural_gradient; }

 private:
  // Of the parameters, or of a vector like them: the weights come first, then the bias.
  template <typename T>
  MatrixView<T> WeightsIn(std::span<T> vector) const {
    return {vector.data(), {1, output_dim_, spliced_dim_}};
  }
  template <typename T>
  std::span<T> BiasIn(std::span<T> vector) const {
    return vector.subspan(static_cast<size_t>(output_dim_) * spliced_dim_);
  }
  bool HasBias() const { return !BiasIn(parameters()).empty(); }
  Factor Precondition(std::span<const ComponentUse> uses, Gradient& gradient, CuSubMatrix plain, Arena& scratch) const;

  int32_t output_dim_;
  int32_t spliced_dim_;
  AffineRecord settings_;
};

class AffineComponent final : public ComponentType<AffineComponent, AffineFamily> {
 public:
  static constexpr std::string_view kType = "AffineComponent";
  struct Record : AffineRecord {
    void Declare(Fields& f);
  };
  using ComponentType::ComponentType;
  Record ToRecord() const { return {Settings()}; }

 protected:
  bool UsesNaturalGradient() const override { return false; }
};

class NaturalGradientAffineComponent final : public ComponentType<NaturalGradientAffineComponent, AffineFamily> {
 public:
  static constexpr std::string_view kType = "NaturalGradientAffineComponent";
  struct Record : AffineRecord {
    void Declare(Fields& f);
  };
  using ComponentType::ComponentType;
  Record ToRecord() const { return {Settings()}; }
};

class LinearComponent final : public ComponentType<LinearComponent, AffineFamily> {
 public:
  static constexpr std::string_view kType = "LinearComponent";
  struct Record : AffineRecord {
    void Declare(Fields& f);
  };
  using ComponentType::ComponentType;
  Record ToRecord() const { return {Settings()}; }

 protected:
  // Kaldi stores use-natural-gradient for this type, and ignores it.
  bool UsesNaturalGradient() const override { return true; }
};

class TdnnComponent final : public ComponentType<TdnnComponent, AffineFamily> {
 public:
  static constexpr std::string_view kType = "TdnnComponent";
  struct Record : AffineRecord {
    void Declare(Fields& f);
    void Upgrade(const Fields& f);
  };
  using ComponentType::ComponentType;
  Record ToRecord() const { return {Settings()}; }
  bool PreconditionsOnEvenGrid() const override { return UsesNaturalGradient(); }
};

// Not trained, scaled or averaged.
class FixedAffineComponent final : public ComponentType<FixedAffineComponent, Component> {
 public:
  static constexpr std::string_view kType = "FixedAffineComponent";
  struct Record : AffineRecord {
    void Declare(Fields& f);
    void Initialize(const Fields& f, ParameterRandom& random);
  };

  explicit FixedAffineComponent(const AffineRecord& record);
  Record ToRecord() const;

  int32_t InputDim() const override { return weights_.shape().cols; }
  int32_t OutputDim() const override { return weights_.shape().sequences; }
  Traits traits() const override { return {.spliced = true}; }
  void Forward(const Batch& batch, Spliced in, CuSubMatrix out, std::any& memo) const override;
  void Backward(const Batch& batch, const BackpropViews& views, std::any& memo) const override;

  bool IsFinite() const override;

 protected:
  std::string DescribeState() const override;

 private:
  CuMatrix weights_;
  CuVector bias_;
};

}  // namespace doppio::nnet3

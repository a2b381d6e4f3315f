#include "nnet3/component/affine.h"

#include <algorithm>

#include "base/text.h"
#include "cudamatrix/device/pitch.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/products.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

Vector CheckedParameters(const AffineRecord& record) {
  record.Check();
  return Concatenated(record.weights.values(), record.bias);
}

void BackwardThrough(ConstCuSubMatrix weights, const BackpropViews& views) {
  AffineBackward(views.out_deriv, weights.Cols(views.first_col, views.in_deriv.cols()), views.add, views.in_deriv);
}

// One step toward W W^T = scale^2 I, for the smaller of W's two dimensions (Povey et al., 2018):
//   W -= (4 * speed / scale^2) (P - scale^2 I) W,  where P = W W^T.
void ConstrainSemiOrthogonal(float constraint, CuSubMatrix weights, Arena& scratch) {
  const bool wide = weights.rows() <= weights.cols();
  const int32_t size = std::min(weights.sequences(), weights.cols());
  const CuSubMatrix p = scratch.Matrix(size, size);
  Product(1, weights, wide ? Transpose::kNo : Transpose::kYes, weights, wide ? Transpose::kYes : Transpose::kNo, 0, p);

  const CuSubMatrix old = scratch.Matrix(weights.shape());
  Copy(weights, old);
  const CuSums totals = scratch.Array<double>(2);
  if (constraint < 0) {
    Scale(0.0, totals);
    AddTrace(p, totals.first(1));
    AddDot(p, p, {}, totals.last(1));
  }
  FindSemiOrthogonalStep(constraint, totals, p);
  Product(1, wide ? p : old, Transpose::kNo, wide ? old : p, Transpose::kNo, 1, weights);
}

}  // namespace

AffineFamily::AffineFamily(AffineRecord record)
    : UpdatableComponent(record.learning, CheckedParameters(record)),
      output_dim_(record.weights.rows()),
      spliced_dim_(record.weights.cols()),
      settings_(std::move(record)) {
  settings_.weights = {};
  settings_.bias = {};
}

AffineRecord AffineFamily::Settings() const {
  AffineRecord record = settings_;
  record.learning = learning();
  record.weights = Download(WeightsIn(parameters()));
  record.bias = Download(BiasIn(parameters()));
  return record;
}

std::string AffineFamily::DescribeState() const {
  const AffineRecord record = Settings();
  if (Type() == LinearComponent::kType) return DescribeMatrix("params", record.weights);
  return (Type() == TdnnComponent::kType ? ", time-offsets=" + Join(record.time_offsets, ",") : "") +
         DescribeMatrix("linear-params", record.weights) +
         (record.bias.empty() ? ", has-bias=false" : DescribeVector("bias", record.bias));
}

void AffineFamily::Forward(const Batch& /*batch*/, Spliced in, CuSubMatrix out, std::any& /*memo*/) const {
  AffineForward(in, WeightsIn(parameters()), BiasIn(parameters()), out);
}

void AffineFamily::ForwardThen(Spliced in, CuSubMatrix out, const Epilogue& epilogue) const {
  AffineForwardThen(in, WeightsIn(parameters()), BiasIn(parameters()), out, epilogue);
}

void AffineFamily::ForwardRectified(Spliced in, CuSubMatrix out) const {
  AffineForwardRectified(in, WeightsIn(parameters()), BiasIn(parameters()), out);
}

void AffineFamily::Backward(const Batch& /*batch*/, const BackpropViews& views, std::any& /*memo*/) const {
  BackwardThrough(WeightsIn(parameters()), views);
}

void AffineFamily::BackwardSpliced(ConstCuSubMatrix out_deriv, bool add, std::span<const CuSubMatrix> in_derivs) const {
  SplicedBackward(out_deriv, WeightsIn(parameters()), add, in_derivs);
}

std::vector<Preconditioner> AffineFamily::MakePreconditioners() const {
  if (!UsesNaturalGradient() || learning().is_gradient) return {};
  NaturalGradientOptions out = settings_.in;
  out.rank = settings_.out.rank;
  if (settings_.out.alpha >= 0) out.alpha = settings_.out.alpha;
  return {Preconditioner(spliced_dim_ + (HasBias() ? 1 : 0), settings_.in), Preconditioner(output_dim_, out)};
}

void AffineFamily::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const {
  // The bias gradient is the last column, as if the input ended in a 1.
  const int32_t cols = spliced_dim_ + (HasBias() ? 1 : 0);
  const CuSubMatrix plain = scratch.Matrix(output_dim_, cudamatrix::PitchFor(cols)).Cols(0, cols);
  const CuSums bias_sums = scratch.Array<double>(output_dim_);
  Fill(0, plain);
  doppio::Scale(0.0, bias_sums);
  for (const ComponentUse& use : uses) {
    if (use.out_deriv.empty()) continue;
    AddAffineGradient(use.out_deriv, use.in, plain.Cols(0, spliced_dim_), HasBias() ? bias_sums : CuSums());
  }
  if (HasBias()) CopySums(bias_sums, plain.Cols(spliced_dim_, 1));

  Factor scale{gradient.scale};
  if (!gradient.preconditioners.empty()) scale = scale * Precondition(uses, gradient, plain, scratch);
  AddScaledBy(scale, plain.Cols(0, spliced_dim_), WeightsIn(gradient.sum));
  if (HasBias()) AddScaledBy(scale, plain.Cols(spliced_dim_, 1), AsColumn(BiasIn(gradient.sum)));
}

Factor AffineFamily::Precondition(std::span<const ComponentUse> uses, Gradient& gradient, CuSubMatrix plain,
                                  Arena& scratch) const {
  thread_local std::vector<Samples::Block> inputs;
  thread_local std::vector<Samples::Block> derivs;
  inputs.clear();
  derivs.clear();
  const int64_t count = CountRows(uses);
  for (const ComponentUse& use : uses) {
    inputs.push_back({use.in, use.mask});
    if (!use.out_deriv.empty()) derivs.push_back({{&use.out_deriv, 1}, use.mask});
  }
  using Axis = Preconditioner::Axis;
  const Factor in_scale =
      gradient.preconditioners[0].Apply({inputs, HasBias(), count}, gradient.frozen, Axis::kCols, plain, scratch);
  return in_scale *
         gradient.preconditioners[1].Apply({derivs, false, count}, gradient.frozen, Axis::kRows, plain, scratch);
}

void AffineFamily::Constrain(Arena& scratch) {
  ConstrainSemiOrthogonal(settings_.orthonormal_constraint, weights(), scratch);
}

FixedAffineComponent::FixedAffineComponent(const AffineRecord& record) : weights_(record.weights), bias_(record.bias) {
  record.Check();
}

FixedAffineComponent::Record FixedAffineComponent::ToRecord() const {
  return {{.weights = Download(weights_.View()), .bias = Download(bias_.View())}};
}

bool FixedAffineComponent::IsFinite() const { return AllFinite(weights_.View()) && AllFinite(AsRow(bias_.View())); }

std::string FixedAffineComponent::DescribeState() const {
  const AffineRecord record = ToRecord();
  return DescribeRms("linear-params", record.weights.values()) + DescribeVector("bias", record.bias);
}

void FixedAffineComponent::Forward(const Batch& /*batch*/, Spliced in, CuSubMatrix out, std::any& /*memo*/) const {
  AffineForward(in, weights_.View(), bias_.View(), out);
}

void FixedAffineComponent::Backward(const Batch& /*batch*/, const BackpropViews& views, std::any& /*memo*/) const {
  BackwardThrough(weights_.View(), views);
}

}  // namespace doppio::nnet3

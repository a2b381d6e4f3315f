#include "nnet3/component/patch-family.h"

#include <cmath>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "nnet3/component/row-terms.h"
#include "nnet3/component/summary.h"
#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

// Returns the factor that the result still lacks.
Factor Precondition(Gradient& gradient, CuSubMatrix plain, Arena& scratch) {
  Factor scale;
  for (size_t which = 0; which < gradient.preconditioners.size(); ++which) {
    const bool by_rows = which == 0;
    const auto axis = by_rows ? Preconditioner::Axis::kCols : Preconditioner::Axis::kRows;
    const CuSubMatrix samples = scratch.Matrix(by_rows ? plain.shape() : Shape{1, plain.cols(), plain.sequences()});
    (by_rows ? Copy : CopyTransposed)(plain, samples);
    RowTerms terms;
    terms.Add(samples, {});
    scale = scale * terms.Precondition(gradient, which, axis, plain, scratch);
  }
  return scale;
}

}  // namespace

int32_t CheckedDim(std::string_view what, int64_t a, int64_t b) {
  if (a * b > kMaxDim) Fail("{} has dimension {} x {}, and the limit is {}", what, a, b, kMaxDim);
  return static_cast<int32_t>(a * b);
}

std::vector<Patch> EmptyPatches(int32_t count) {
  constexpr int32_t kMostPatches = 1 << 16;  // Each is a product of its own.
  if (count > kMostPatches) Fail("the output has {} blocks, and the limit is {}", count, kMostPatches);
  return std::vector<Patch>(count);
}

void PatchRecord::DeclareDeviations(Fields& f) {
  f.Key(param_stddev, "param-stddev", "Deviation of the initial weights; by default 1 / sqrt(inputs of one output)");
  f.Key(bias_stddev, "bias-stddev", "Deviation of the initial bias").AtLeast(0);
}

void PatchRecord::Draw(int64_t rows, int64_t cols, ParameterRandom& random) {
  if (param_stddev < 0) param_stddev = 1 / std::sqrt(static_cast<float>(cols));
  weights = random.GaussianMatrix(rows, cols, param_stddev);
  bias = random.GaussianVector(weights.rows(), bias_mean, bias_stddev);
}

void PatchRecord::ExpectSize(int64_t rows, int64_t cols) const {
  if (weights.empty() || weights.rows() != rows || weights.cols() != cols || std::ssize(bias) != rows) {
    Fail("the weights are {} x {} with a bias of {}, but the settings call for {} x {}", weights.rows(), weights.cols(),
         bias.size(), rows, cols);
  }
}

PatchFamily::PatchFamily(const PatchRecord& record, Geometry geometry)
    : UpdatableComponent(record.learning, Concatenated(record.weights.values(), record.bias)),
      geometry_(std::move(geometry)),
      weight_shape_{1, record.weights.rows(), record.weights.cols()} {}

void PatchFamily::StoreIn(PatchRecord& record) const {
  record.learning = learning();
  record.weights = Download(weights());
  record.bias = Download(bias());
}

std::string PatchFamily::DescribeState() const { return DescribeParameters("linear-params", "bias"); }

std::string PatchFamily::DescribeParameters(std::string_view weights_name, std::string_view bias_name) const {
  return DescribeRms(weights_name, Download(weights()).values()) + DescribeVector(bias_name, Download(bias()));
}

// The memo is the zeros that stand for what lies outside the input.
std::any PatchFamily::NewMemo(const Batch& batch, Arena& arena) const {
  return arena.Matrix(batch.sequences, WidestZeros(geometry_.patches));
}

void PatchFamily::Forward(const Batch& /*batch*/, Spliced in, CuSubMatrix out, std::any& memo) const {
  PatchForward(geometry_.patches, in, std::any_cast<CuSubMatrix>(memo), weights(), bias(), out);
}

void PatchFamily::Backward(const Batch& /*batch*/, const BackpropViews& views, std::any& /*memo*/) const {
  if (!views.add) Fill(0, views.in_deriv);
  AddPatchBackward(geometry_.patches, views.out_deriv, weights(), views.first_col, views.in_deriv);
}

void PatchFamily::AddGradient(std::span<const ComponentUse> uses, Gradient& gradient, Arena& scratch) const {
  const int32_t cols = weight_shape_.cols;
  const int32_t width = geometry_.block_dim;
  const CuSubMatrix plain = scratch.Matrix(weight_shape_.sequences, cols + 1);
  const CuSums sums = scratch.Array<double>(OutputDim());
  const CuSums bias_sums = scratch.Array<double>(weight_shape_.sequences);
  const CuSubMatrix zeros = scratch.Matrix(uses[0].out_deriv.sequences(), WidestZeros(geometry_.patches));
  Fill(0, plain);
  if (!zeros.empty()) Fill(0, zeros);
  doppio::Scale(0.0, sums);
  doppio::Scale(0.0, bias_sums);
  for (const ComponentUse& use : uses) {
    AddPatchGradient(geometry_.patches, use.out_deriv, use.in, zeros, plain.Cols(0, cols));
    AddColumnSums(use.out_deriv, {}, sums);
  }
  for (size_t p = 0; p < geometry_.patches.size(); ++p) {
    Axpby(1.0, sums.subspan(p * width, width), 1.0, bias_sums.subspan(geometry_.patches[p].first_row, width));
  }
  CopySums(bias_sums, plain.Cols(cols, 1));

  const Factor scale = Factor{gradient.scale} * Precondition(gradient, plain, scratch);
  AddScaledBy(scale, plain.Cols(0, cols), {gradient.sum.data(), weight_shape_});
  AddScaledBy(scale, plain.Cols(cols, 1), AsColumn(gradient.sum.subspan(weight_shape_.size())));
}

}  // namespace doppio::nnet3

#include "train/muon.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/elementwise.h"
#include "cudamatrix/products.h"
#include "cudamatrix/subspace.h"
#include "nnet3/component/affine.h"

namespace doppio::train {
namespace {

void MarkOutputLayers(const Nnet& nnet, const nnet3::Node& node, std::vector<bool>& seen, std::vector<Shape>& shapes) {
  if (node.kind == nnet3::Node::Kind::kComponent &&
      dynamic_cast<const nnet3::AffineFamily*>(&nnet.component(node.component)) != nullptr) {
    shapes[node.component] = {};
    return;
  }
  if (node.kind == nnet3::Node::Kind::kComponent &&
      !nnet.component(node.component).Type().ends_with("SoftmaxComponent"))
    return;
  ForEachExpression(node.input, [&](const nnet3::Expression& expression) {
    if (expression.node < 0 || seen[expression.node]) return;
    seen[expression.node] = true;
    MarkOutputLayers(nnet, nnet.nodes()[expression.node], seen, shapes);
  });
}

void SetNorm(float norm, CuSubMatrix values, Arena& scratch) {
  const CuSums squares = scratch.Array<double>(1);
  Scale(0.0, squares);
  AddDot(values, values, {}, squares);
  ScaleToNorm(norm, squares, values);
}

}  // namespace

std::vector<Shape> ShapesForMuon(const Nnet& nnet) {
  std::vector<Shape> shapes(nnet.NumComponents());
  nnet.ForEach<nnet3::AffineFamily>([&](int32_t i, const nnet3::AffineFamily& affine) {
    shapes[i] = {1, affine.OutputDim(), affine.SplicedDim()};
  });
  std::vector<bool> seen(nnet.nodes().size());
  for (const nnet3::Node& node : nnet.nodes()) {
    if (node.kind == nnet3::Node::Kind::kOutput) MarkOutputLayers(nnet, node, seen, shapes);
  }
  return shapes;
}

// Five Newton-Schulz steps X = a X + (b P + c P^2) X, where P = X X^T for the smaller dimension. The coefficients are
// the paper's, which trade convergence for a steep start.
void Orthogonalize(CuSubMatrix matrix, Arena& scratch) {
  using enum Transpose;
  const bool wide = matrix.sequences() <= matrix.cols();
  const int32_t size = std::min(matrix.sequences(), matrix.cols());
  const CuSubMatrix old = scratch.Matrix(matrix.shape());
  const CuSubMatrix gram = scratch.Matrix(size, size);
  const CuSubMatrix factor = scratch.Matrix(size, size);
  for (int step = 0; step < 5; ++step) {
    Copy(matrix, old);
    Product(1, old, wide ? kNo : kYes, old, wide ? kYes : kNo, 0, gram);
    Copy(gram, factor);
    Product(2.0315F, gram, kNo, gram, kNo, -4.775F, factor);
    Product(1, wide ? factor : old, kNo, wide ? old : factor, kNo, 3.4445F, matrix);
  }
}

void Muon::MakeStep(float length, CuSubVector gradient, Arena& scratch) {
  constexpr float kMomentum = 0.9F;
  Axpby(1.0F, gradient, kMomentum, velocity_.View());
  Axpby(kMomentum, velocity_.View(), 1.0F, gradient);

  const CuSubVector weights = gradient.first(shape_.size());
  SetNorm(1, {weights.data(), shape_}, scratch);
  Orthogonalize({weights.data(), shape_}, scratch);
  const float tallness = static_cast<float>(shape_.sequences) / static_cast<float>(shape_.cols);
  Scale(length * std::sqrt(std::max(1.0F, tallness)), weights);
  if (const CuSubVector bias = gradient.subspan(shape_.size()); !bias.empty())
    SetNorm(length * std::sqrt(static_cast<float>(bias.size())), AsRow(bias), scratch);
}

void Muon::Forget() { Scale(0.0F, velocity_.View()); }

}  // namespace doppio::train

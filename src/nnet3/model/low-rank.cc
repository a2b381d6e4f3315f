#include "nnet3/model/low-rank.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "cudamatrix/host/linear-algebra.h"
#include "cudamatrix/products.h"

namespace doppio::nnet3 {
namespace {

// W is close to left * right, with left = U sqrt(S) and right = sqrt(S) V^T.
struct Factors {
  Matrix left;
  Matrix right;
};

Matrix Transposed(const Matrix& matrix) {
  Matrix transposed(matrix.cols(), matrix.rows());
  for (int32_t r = 0; r < matrix.rows(); ++r) {
    for (int32_t c = 0; c < matrix.cols(); ++c) transposed(c, r) = matrix(r, c);
  }
  return transposed;
}

// Of W W^T or W^T W, whichever is smaller.
cudamatrix::Eigensystem SpectrumOf(const Matrix& weights) {
  return cudamatrix::SymmetricEigen(cudamatrix::Gram(weights.rows() > weights.cols() ? Transposed(weights) : weights));
}

Factors Factorize(const Matrix& weights, const cudamatrix::Eigensystem& spectrum, int32_t rank) {
  if (weights.rows() > weights.cols()) {
    const Factors transposed = Factorize(Transposed(weights), spectrum, rank);
    return {Transposed(transposed.right), Transposed(transposed.left)};
  }
  Matrix left(weights.rows(), rank);
  Matrix left_inverse(rank, weights.rows());
  for (int32_t k = 0; k < rank && spectrum.values[k] > 0; ++k) {
    const double root = std::pow(spectrum.values[k], 0.25);
    for (int32_t r = 0; r < weights.rows(); ++r) {
      left(r, k) = static_cast<float>(spectrum.vectors(k, r) * root);
      left_inverse(k, r) = static_cast<float>(spectrum.vectors(k, r) / root);
    }
  }
  CuMatrix right(rank, weights.cols());
  Product(1, CuMatrix(left_inverse).View(), Transpose::kNo, CuMatrix(weights).View(), Transpose::kNo, 0, right.View());
  return {std::move(left), Download(right.View())};
}

int32_t ChooseRank(const SvdOptions& options, const DoubleVector& energies) {
  if (options.energy_threshold == 0) return options.bottleneck_dim;
  double missing = options.energy_threshold * std::accumulate(energies.begin(), energies.end(), 0.0);
  int32_t rank = 0;
  while (rank < std::ssize(energies) && missing > 0) missing -= energies[rank++];
  return std::max(rank, 1);
}

AffineRecord FactorRecord(const LearningOptions& learning, Matrix weights, Vector bias) {
  AffineRecord record{.learning = learning, .weights = std::move(weights), .bias = std::move(bias)};
  record.use_bias = !record.bias.empty();
  record.in.rank = std::min(20, (record.weights.cols() + 1) / 2);
  record.out.rank = std::min(80, (record.weights.rows() + 1) / 2);
  return record;
}

void SplitNodes(const std::string& component, std::vector<Node>& nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].component_name != component) continue;
    const std::string name = nodes[i].name;
    for (Node& reader : nodes) {
      ForEachExpression(reader.input, [&](Expression& e) {
        if (e.name == name) e.name += "_b";
      });
    }
    nodes[i].name += "_a";
    nodes[i].component_name += "_a";
    const Node second{.kind = Node::Kind::kComponent,
                      .name = name + "_b",
                      .input = {{.name = name + "_a"}},
                      .component_name = component + "_b"};
    nodes.insert(nodes.begin() + static_cast<ptrdiff_t>(i) + 1, second);
  }
}

}  // namespace

bool IsPlainAffine(const Component& component) {
  return component.Type() == AffineComponent::kType || component.Type() == NaturalGradientAffineComponent::kType;
}

bool ReduceRank(int32_t rank, AffineFamily& affine) {
  if (!IsPlainAffine(affine) || std::min(affine.InputDim(), affine.OutputDim()) <= rank) return false;
  const Matrix weights = affine.Settings().weights;
  const Factors factors = Factorize(weights, SpectrumOf(weights), rank);
  Product(1, CuMatrix(factors.left).View(), Transpose::kNo, CuMatrix(factors.right).View(), Transpose::kNo, 0,
          affine.weights());
  return true;
}

int32_t SplitAffines(std::string_view pattern, const SvdOptions& options, Nnet& nnet) {
  int32_t count = 0;
  nnet.Edit([&](std::vector<Node>& nodes, std::vector<NamedComponent>& components) {
    std::vector<NamedComponent> added;
    std::erase_if(components, [&](const NamedComponent& named) {
      if (!IsPlainAffine(*named.component) || !MatchesPattern(named.name, pattern)) return false;
      const AffineRecord whole = dynamic_cast<const AffineFamily&>(*named.component).Settings();
      const double rows = whole.weights.rows();
      const double cols = whole.weights.cols();
      const cudamatrix::Eigensystem spectrum = SpectrumOf(whole.weights);
      const int32_t rank = ChooseRank(options, spectrum.values);
      if (rank >= std::min(rows, cols) || rank * (rows + cols) > options.shrinkage_threshold * rows * cols)
        return false;
      const Factors factors = Factorize(whole.weights, spectrum, rank);
      added.push_back(
          {named.name + "_a", std::make_unique<LinearComponent>(FactorRecord(whole.learning, factors.right, {}))});
      added.push_back({named.name + "_b", std::make_unique<NaturalGradientAffineComponent>(
                                              FactorRecord(whole.learning, factors.left, whole.bias))});
      SplitNodes(named.name, nodes);
      ++count;
      return true;
    });
    std::move(added.begin(), added.end(), std::back_inserter(components));
  });
  return count;
}

}  // namespace doppio::nnet3

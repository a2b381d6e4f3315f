#include "nnet3/component/natural-gradient.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/linear-algebra.h"
#include "cudamatrix/products.h"

namespace doppio {
namespace {

constexpr const char* kNotFinite = "natural gradient met values that are NaN, infinite or huge";
constexpr double kLeastVariance = 1e-10;
constexpr int64_t kEagerCalls = 10;  // Up to this call, every one updates.

double Total(const DoubleVector& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// Row r has 1.1 in column r and 1 in every R-th column after it, at unit length. So no random numbers are needed.
Matrix FirstBasis(int32_t rank, int32_t dim) {
  Matrix basis(rank, dim);
  for (int32_t r = 0; r < rank; ++r) {
    const int32_t ones = (dim - 1 - r) / rank;
    const float unit = 1 / std::sqrt(1.21F + static_cast<float>(ones));
    for (int32_t c = r; c < dim; c += rank) basis(r, c) = c == r ? 1.1F * unit : unit;
  }
  return basis;
}

void RestoreOrthonormality(CuSubMatrix basis) {
  Matrix host = Download(basis);
  const DoubleMatrix gram = Gram(host);
  double worst = 0;
  for (int32_t i = 0; i < gram.rows(); ++i) {
    for (int32_t j = 0; j <= i; ++j) worst = std::max(worst, std::abs(gram(i, j) - (i == j ? 1 : 0)));
  }
  if (worst <= 1e-3) return;
  OrthonormalizeRows(host);
  Upload(host, basis);
}

}  // namespace

Preconditioner::Preconditioner(int32_t dim, NaturalGradientOptions options) : dim_(dim), options_(options) {
  options_.rank = std::clamp(options_.rank, 0, dim - 1);
}

void Preconditioner::Start(const Samples& samples, Arena& scratch) {
  const int32_t rank = options_.rank;
  basis_ = CuMatrix(FirstBasis(rank, dim_));
  damped_basis_ = CuMatrix(rank, dim_);
  moment_ = CuMatrix(rank, dim_);
  spectrum_.assign(rank, kLeastVariance);
  floor_ = kLeastVariance;
  for (int updates = samples.count > rank ? 3 : 1; updates > 0; --updates) {
    Project(samples, true, scratch);
    FinishUpdate();
  }
}

const Preconditioner::Projection& Preconditioner::Project(const Samples& samples, bool update, Arena& scratch) {
  const int32_t rank = options_.rank;
  const int32_t data_dim = dim_ - (samples.ones ? 1 : 0);
  const CuSubVector ones_part = scratch.Vector(samples.ones ? rank : 0);
  if (samples.ones) Copy(basis_.View().Cols(data_dim, 1), AsColumn(ones_part));
  const CuSums sums = scratch.Array<double>(2 * static_cast<size_t>(rank) + 1);
  Scale(0.0, sums);
  if (update) Fill(0, moment_.View());

  for (const Samples::Block& block : samples.blocks) {
    const CuSubMatrix projected = scratch.Matrix({block.pieces[0].frames(), block.pieces[0].sequences(), rank});
    ProjectRows(block.pieces, block.mask, basis_.View().Cols(0, data_dim), ones_part, projected, sums.first(rank + 1));
    if (!update) continue;
    AddAffineGradient(projected, block.pieces, moment_.View().Cols(0, data_dim), sums.last(samples.ones ? rank : 0));
  }
  if (update && samples.ones) CopySums(sums.last(rank), moment_.View().Cols(data_dim, 1));
  projection_.along.resize(rank + 1);
  DownloadBytes(sums.data(), projection_.along.data(), (rank + 1) * sizeof(double));
  projection_.squares = projection_.along.back() + (samples.ones ? static_cast<double>(samples.count) : 0);
  projection_.along.pop_back();
  if (!std::isfinite(projection_.squares)) throw NumericalError(kNotFinite);
  moment_count_ = update ? samples.count : 0;
  return projection_;
}

float Preconditioner::Apply(const Samples& samples, bool frozen, Axis axis, CuSubMatrix gradient, Arena& scratch) {
  if (options_.rank == 0 || samples.count == 0) return 1;
  FinishUpdate();
  if (calls_ == 0) Start(samples, scratch);
  const bool due = calls_ <= kEagerCalls || (calls_ - kEagerCalls) % options_.update_period == 0;
  ++calls_;  // Frozen calls count too, as in Kaldi.
  const Projection& x = Project(samples, due && !frozen, scratch);

  const int32_t rank = options_.rank;
  if (axis == Axis::kCols) {
    const CuSubMatrix along = scratch.Matrix(gradient.sequences(), rank);
    Product(1, gradient, Transpose::kNo, basis_.View(), Transpose::kYes, 0, along);
    Product(-1, along, Transpose::kNo, damped_basis_.View(), Transpose::kNo, 1, gradient);
  } else {
    const CuSubMatrix along = scratch.Matrix(rank, gradient.cols());
    Product(1, basis_.View(), Transpose::kNo, gradient, Transpose::kNo, 0, along);
    Product(-1, damped_basis_.View(), Transpose::kYes, along, Transpose::kNo, 1, gradient);
  }

  // |X (I - P)|^2 is the part of X outside the basis, plus (1 - e_i)^2 |X q_i|^2.
  double kept = std::max(x.squares - Total(x.along), 0.0);
  for (int32_t i = 0; i < rank; ++i) kept += (1 - damping_[i]) * (1 - damping_[i]) * x.along[i];
  return kept > 0 ? static_cast<float>(std::sqrt(x.squares / kept)) : 1;
}

// One step of subspace iteration on T = (eta / N) X^T X + (1 - eta) F, which is never formed.
void Preconditioner::FinishUpdate() {
  if (moment_count_ == 0) return;
  const int32_t rank = options_.rank;
  const auto count = static_cast<double>(moment_count_);
  moment_count_ = 0;
  const double eta = std::min(0.9, 1 - std::exp(-count / options_.num_samples_history));

  // Y = Q T = (eta / N) (X Q^T)^T X + (1 - eta) diag(d + rho) Q
  Vector carried(rank);
  for (int32_t i = 0; i < rank; ++i) carried[i] = static_cast<float>((1 - eta) * (spectrum_[i] + floor_));
  ScaleRows(CuVector(carried).View(), basis_.View());
  CopyScaled(static_cast<float>(eta / count), moment_.View(), moment_.View());
  AddScaled(1, basis_.View(), moment_.View());
  DoubleMatrix gram = Gram(Download(moment_.View()));
  if (!std::isfinite(std::accumulate(gram.values().begin(), gram.values().end(), 0.0))) {
    throw NumericalError(kNotFinite);
  }
  const Eigensystem eigen = SymmetricEigen(std::move(gram));

  // Q = diag(1 / sigma) U^T Y
  const double least = (1 - eta) * floor_;
  DoubleVector sigma(rank);
  Matrix rotation(rank, rank);
  for (int32_t i = 0; i < rank; ++i) {
    sigma[i] = std::sqrt(std::max(eigen.values[i], least * least));
    for (int32_t j = 0; j < rank; ++j) rotation(i, j) = static_cast<float>(eigen.vectors(i, j) / sigma[i]);
  }
  Product(1, CuMatrix(rotation).View(), Transpose::kNo, moment_.View(), Transpose::kNo, 0, basis_.View());
  if (eigen.values.back() < least * least || eigen.values.front() > 1e6 * eigen.values.back()) {
    RestoreOrthonormality(basis_.View());
  }

  const double trace = eta / count * projection_.squares + (1 - eta) * (dim_ * floor_ + Total(spectrum_));
  const double rest = (trace - Total(sigma)) / (dim_ - rank);
  const double lowest = std::max(kLeastVariance, 5e-4 * sigma.front());
  floor_ = std::max(rest, lowest);
  for (int32_t i = 0; i < rank; ++i) spectrum_[i] = std::max(sigma[i] - rest, lowest);
  RefreshDamping();
}

void Preconditioner::RefreshDamping() {
  const double beta = (1 + options_.alpha) * floor_ + options_.alpha / static_cast<double>(dim_) * Total(spectrum_);
  damping_.clear();
  for (const double variance : spectrum_) damping_.push_back(variance / (variance + beta));
  Copy(basis_.View(), damped_basis_.View());
  ScaleRows(CuVector(Vector(damping_.begin(), damping_.end())).View(), damped_basis_.View());
}

}  // namespace doppio

#include "nnet3/component/natural-gradient.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "cudamatrix/device/pitch.h"
#include "cudamatrix/device/strands.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/products.h"

namespace doppio {
namespace {

constexpr int64_t kEagerCalls = 10;     // Up to this call, every one updates.
constexpr int32_t kLargestRank = 4096;  // An update costs R^3, and kernels index R x R matrices with 32 bits.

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

}  // namespace

Preconditioner::Preconditioner(int32_t dim, NaturalGradientOptions options) : dim_(dim), options_(options) {
  options_.rank = std::clamp(options_.rank, 0, dim - 1);
  if (options_.rank > kLargestRank) {
    Fail("natural gradient has rank {}, and the limit is {}; 20 to 80 is usual", options_.rank, kLargestRank);
  }
}

Subspace Preconditioner::View() {
  const size_t rank = options_.rank;
  const CuSums doubles = doubles_.View();
  const CuSubMatrix wide = wide_.View().Cols(0, dim_);
  return {.basis = wide.Frames(0, 1),
          .damped_basis = wide.Frames(1, 1),
          .moment = wide.Frames(2, 1),
          .spectrum = doubles.first(rank),
          .damping = doubles.subspan(rank, rank),
          .scalars = scalars_.View().data(),
          .gram = doubles.subspan(3 * rank, rank * rank),
          .eigenvalues = doubles.subspan(2 * rank, rank),
          .eigenvectors = doubles.last(rank * rank),
          .rotation = rotation_.View()};
}

void Preconditioner::Start(const Samples& samples, CuSubVector room, Arena& scratch) {
  const int32_t rank = options_.rank;
  wide_ = CuMatrix(Shape{3, rank, cudamatrix::PitchFor(dim_)});
  rotation_ = CuMatrix(rank, rank);
  doubles_ = CuArray<double>((3 + 2 * static_cast<size_t>(rank)) * rank);
  scalars_ = CuArray<Subspace::Scalars>(std::vector<Subspace::Scalars>{{.floor = Subspace::kLeastVariance}});
  Upload(FirstBasis(rank, dim_), View().basis);
  Upload(DoubleVector(rank, Subspace::kLeastVariance), View().spectrum);
  for (int updates = samples.count > rank ? 3 : 1; updates > 0; --updates) {
    Project(samples, true, room, scratch);
    FinishUpdate();
  }
}

void Preconditioner::Project(const Samples& samples, bool update, CuSubVector room, Arena& scratch) {
  const Subspace subspace = View();
  const int32_t rank = options_.rank;
  const int32_t data_dim = dim_ - (samples.ones ? 1 : 0);
  const CuSubVector ones_part = scratch.Vector(samples.ones ? rank : 0);
  if (samples.ones) Copy(subspace.basis.Cols(data_dim, 1), AsColumn(ones_part));
  const CuSums sums = scratch.Array<double>(2 * static_cast<size_t>(rank) + 1);
  Scale(0.0, sums);
  if (update) Fill(0, subspace.moment);

  for (const Samples::Block& block : samples.blocks) {
    const CuSubMatrix projected(room.data(), {block.pieces[0].frames(), block.pieces[0].sequences(), rank});
    ProjectRows(block.pieces, block.mask, subspace.basis.Cols(0, data_dim), ones_part, projected, sums.first(rank + 1));
    if (!update) continue;
    AddAffineGradient(projected, block.pieces, subspace.moment.Cols(0, data_dim), sums.last(samples.ones ? rank : 0));
  }
  if (update && samples.ones) CopySums(sums.last(rank), subspace.moment.Cols(data_dim, 1));
  if (shard_.split()) {
    const CuSubVector moment(subspace.moment.data(), update ? subspace.moment.frame_stride() : 0);
    if (shard_.idle) {
      Scale(0.0, sums);
      Scale(0.0F, moment);
    }
    shard_.ranks->Sum(sums);
    if (update) shard_.ranks->BeginSum(moment);
  }
  FindGamma(subspace, sums, samples.ones ? static_cast<double>(samples.count) : 0);
  moment_count_ = update ? samples.count : 0;
}

Factor Preconditioner::Apply(Samples samples, bool frozen, Axis axis, CuSubMatrix gradient, Arena& scratch) {
  if (shard_.split())
    samples.count = std::llround(shard_.ranks->SumOnHost(shard_.weight() * static_cast<double>(samples.count)));
  if (options_.rank == 0 || samples.count == 0) return {};
  FinishUpdate();
  int64_t most_rows = 0;
  for (const Samples::Block& block : samples.blocks) most_rows = std::max(most_rows, block.pieces[0].rows());
  const CuSubVector room = scratch.Vector(most_rows * options_.rank);
  if (calls_ == 0) Start(samples, room, scratch);
  const bool due = calls_ <= kEagerCalls || (calls_ - kEagerCalls) % options_.update_period == 0;
  ++calls_;  // Frozen calls count too, as in Kaldi.
  Project(samples, due && !frozen, room, scratch);

  const Subspace subspace = View();
  const int32_t rank = options_.rank;
  if (axis == Axis::kCols) {
    const CuSubMatrix along = scratch.Matrix(gradient.sequences(), rank);
    Product(1, gradient, Transpose::kNo, subspace.basis, Transpose::kYes, 0, along);
    Product(-1, along, Transpose::kNo, subspace.damped_basis, Transpose::kNo, 1, gradient);
  } else {
    const CuSubMatrix along = scratch.Matrix(rank, gradient.cols());
    Product(1, subspace.basis, Transpose::kNo, gradient, Transpose::kNo, 0, along);
    Product(-1, subspace.damped_basis, Transpose::kYes, along, Transpose::kNo, 1, gradient);
  }
  return {1, {&subspace.scalars->gamma}};
}

SubspaceStep Preconditioner::Step() const {
  const auto count = static_cast<double>(moment_count_);
  return {std::min(0.9, 1 - std::exp(-count / options_.num_samples_history)), count, options_.alpha};
}

void Preconditioner::FinishUpdate() {
  Preconditioner* const self = this;
  if (moment_count_ == 0) return;
  if (shard_.split()) shard_.ranks->FinishSums();
  FinishUpdates({&self, 1});
}

void Preconditioner::FinishUpdates(std::span<Preconditioner* const> preconditioners) {
  std::vector<Subspace> subspaces;
  std::vector<SubspaceStep> steps;
  for (Preconditioner* each : preconditioners) {
    if (each->moment_count_ == 0) continue;
    subspaces.push_back(each->View());
    steps.push_back(each->Step());
    each->moment_count_ = 0;
  }
  const int64_t count = std::ssize(subspaces);
  cudamatrix::SideBySide(count, [&](int64_t i) { CarrySubspace(subspaces[i], steps[i]); });
  SolveSubspaces(subspaces);
  cudamatrix::SideBySide(count, [&](int64_t i) {
    const Subspace& subspace = subspaces[i];
    RenewSpectrum(subspace, steps[i]);
    Product(1, subspace.rotation, Transpose::kNo, subspace.moment, Transpose::kNo, 0, subspace.basis);
  });
  RestoreOrthonormality(subspaces);
  cudamatrix::SideBySide(count, [&](int64_t i) { DampBasis(subspaces[i]); });
}

}  // namespace doppio

// The serial stages of natural gradient, against their definitions.

#include "cudamatrix/subspace.h"

#include <algorithm>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/host/linear-algebra.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

Subspace SubspaceOf(const Matrix& rows, bool doubtful, Arena& arena) {
  const size_t rank = rows.rows();
  const CuSubMatrix device = arena.Matrix(rows.rows(), rows.cols());
  Upload(rows, device);
  const std::span<Subspace::Scalars> scalars = arena.Array<Subspace::Scalars>(1);
  Upload(std::vector<Subspace::Scalars>{{.doubtful = doubtful}}, scalars);
  return {.basis = device,
          .moment = device,
          .scalars = scalars.data(),
          .gram = arena.Array<double>(rank * rank),
          .eigenvalues = arena.Array<double>(rank),
          .eigenvectors = arena.Array<double>(rank * rank),
          .rotation = arena.Matrix(rows.rows(), rows.rows())};
}

DoubleMatrix Identity(int32_t size) {
  DoubleMatrix identity(size, size);
  for (int32_t i = 0; i < size; ++i) identity(i, i) = 1;
  return identity;
}

TEST(Subspaces, EigensystemsOfManySizesRebuildTheirMatrices) {
  Arena arena;
  std::vector<Matrix> moments;
  std::vector<Subspace> subspaces;
  for (const int32_t rank : {1, 2, 7, 80, 131}) {
    Matrix& y = moments.emplace_back(GaussianMatrix(rank, 150, rank));
    for (int32_t i = 0; i < rank; ++i) {
      for (float& value : y.Row(i)) value *= std::pow(0.1F, static_cast<float>(i % 4));
    }
    subspaces.push_back(SubspaceOf(y, false, arena));
  }
  SolveSubspaces(subspaces);
  for (size_t s = 0; s < subspaces.size(); ++s) {
    const int32_t rank = moments[s].rows();
    const DoubleVector values = Download(subspaces[s].eigenvalues);
    const DoubleVector u = Download(subspaces[s].eigenvectors);
    EXPECT_TRUE(std::is_sorted(values.rbegin(), values.rend()));
    DoubleMatrix rebuilt(rank, rank);
    DoubleMatrix products(rank, rank);
    for (int32_t i = 0; i < rank * rank; ++i) {
      for (int32_t k = 0; k < rank; ++k) {
        rebuilt.data()[i] += values[k] * u[k * rank + i / rank] * u[k * rank + i % rank];
        products.data()[i] += u[i / rank * rank + k] * u[i % rank * rank + k];
      }
    }
    EXPECT_LT(RelativeError(rebuilt, cudamatrix::Gram(moments[s])), 1e-9) << rank;
    EXPECT_LT(RelativeError(products, Identity(rank)), 1e-9) << rank;
  }
}

TEST(Subspaces, NanComesOutAsNan) {
  Arena arena;
  Matrix y = GaussianMatrix(5, 9, 1);
  y(3, 2) = NAN;
  const Subspace subspace = SubspaceOf(y, false, arena);
  SolveSubspaces({&subspace, 1});
  EXPECT_THAT(Download(subspace.eigenvalues), ::testing::Each(::testing::IsNan()));
}

TEST(Subspaces, OnlyDoubtfulAndSkewedBasesAreRestored) {
  Arena arena;
  Matrix skewed = GaussianMatrix(9, 10, 1);
  for (int32_t c = 0; c < skewed.cols(); ++c) {
    skewed(4, c) = skewed(1, c);
    skewed(6, c) = 0;
    skewed(7, c) = skewed(0, c) + 1e-4F * skewed(7, c);
  }
  Matrix nearly = GaussianMatrix(3, 10, 2);
  cudamatrix::OrthonormalizeRows(nearly);
  nearly(1, 1) += 1e-4F;
  const std::vector<Subspace> subspaces{SubspaceOf(skewed, true, arena), SubspaceOf(skewed, false, arena),
                                        SubspaceOf(nearly, true, arena)};
  RestoreOrthonormality(subspaces);
  const Matrix restored = Download(subspaces[0].basis);
  EXPECT_LT(RelativeError(cudamatrix::Gram(restored), Identity(9)), 1e-6);
  EXPECT_NEAR(restored(0, 0) * std::sqrt(cudamatrix::Gram(skewed)(0, 0)), skewed(0, 0), 1e-6);
  EXPECT_EQ(Download(subspaces[1].basis), skewed);
  EXPECT_EQ(Download(subspaces[2].basis), nearly);
}

}  // namespace
}  // namespace doppio::testing

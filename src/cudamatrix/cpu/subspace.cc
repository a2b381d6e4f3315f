// The serial stages of natural gradient's update, by LAPACK, with a thread to a subspace.

#include "cudamatrix/subspace.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/threads.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/host/linear-algebra.h"

namespace doppio::cpu {

void AddScaledBy(Factor factor, ConstCuSubMatrix in, CuSubMatrix out) { AddScaled(factor.Value(), in, out); }

void SolveSubspaces(std::span<const Subspace> subspaces) {
  ParallelForEach(std::ssize(subspaces), [&](int64_t i) {
    const Subspace& subspace = subspaces[i];
    DoubleMatrix gram = cudamatrix::Gram(Download(subspace.moment));
    if (!std::isfinite(std::accumulate(gram.values().begin(), gram.values().end(), 0.0))) {
      std::fill(subspace.eigenvalues.begin(), subspace.eigenvalues.end(), std::numeric_limits<double>::quiet_NaN());
      return;
    }
    const cudamatrix::Eigensystem eigen = cudamatrix::SymmetricEigen(std::move(gram));
    std::copy(eigen.values.begin(), eigen.values.end(), subspace.eigenvalues.begin());
    std::copy(eigen.vectors.values().begin(), eigen.vectors.values().end(), subspace.eigenvectors.begin());
  });
}

void RestoreOrthonormality(std::span<const Subspace> subspaces) {
  ParallelForEach(std::ssize(subspaces), [&](int64_t which) {
    if (!subspaces[which].scalars->doubtful) return;
    Matrix basis = Download(subspaces[which].basis);
    const DoubleMatrix gram = cudamatrix::Gram(basis);
    double worst = 0;
    for (int32_t i = 0; i < gram.rows(); ++i) {
      for (int32_t j = 0; j <= i; ++j) worst = std::max(worst, std::abs(gram(i, j) - (i == j ? 1 : 0)));
    }
    if (worst <= kLargestSkew) return;
    cudamatrix::OrthonormalizeRows(basis);
    Upload(basis, subspaces[which].basis);
  });
}

}  // namespace doppio::cpu

// The serial stages of natural gradient's update. One launch serves all the subspaces of a network, a block to each.

#include "cudamatrix/subspace.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/device/strands.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

constexpr int32_t kTeam = 8;                   // Lanes that share a pair of rows.
constexpr uint32_t kTeamThreads = 40 * kTeam;  // A team for each pair at rank 80, the usual highest.
constexpr int32_t kMostSweeps = 30;

__device__ double TeamSum(double value) {
  for (int distance = kTeam / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

// Of rows i and j, by a team. Whole warps must call it; a team with nothing to do passes no columns.
__device__ double RowProduct(ConstCuSubMatrix matrix, int32_t i, int32_t j, int32_t cols) {
  double sum = 0;
  for (int32_t c = threadIdx.x % kTeam; c < cols; c += kTeam) sum += double{matrix(0, i, c)} * matrix(0, j, c);
  return TeamSum(sum);
}

// A block makes one row of a subspace's Gram matrix, up to the diagonal, and its mirror image.
struct GramRow {
  Subspace s;

  __device__ void operator()(uint32_t block) const {
    const int32_t rank = s.rank();
    const auto i = static_cast<int32_t>(block);
    for (int32_t first = threadIdx.x / kWarp * (kWarp / kTeam); first <= i; first += kBlock / kTeam) {
      const int32_t j = first + threadIdx.x % kWarp / kTeam;
      const double product = RowProduct(s.moment, i, j, j <= i ? s.moment.cols() : 0);
      if (j <= i && threadIdx.x % kTeam == 0) s.gram[i * rank + j] = s.gram[j * rank + i] = product;
    }
  }
};

// Rotates two rows so that they are orthogonal. False if they were.
__device__ bool Rotate(double* x, double* y, int32_t cols) {
  double xx = 0;
  double yy = 0;
  double xy = 0;
  for (int32_t c = threadIdx.x % kTeam; c < cols; c += kTeam) {
    xx += x[c] * x[c];
    yy += y[c] * y[c];
    xy += x[c] * y[c];
  }
  xx = TeamSum(xx);
  yy = TeamSum(yy);
  xy = TeamSum(xy);
  if (!(std::abs(xy) > 1e-11 * std::sqrt(xx) * std::sqrt(yy))) return false;
  const double zeta = (yy - xx) / (2 * xy);
  const double tangent = std::copysign(1.0, zeta) / (std::abs(zeta) + std::sqrt(1 + zeta * zeta));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  for (int32_t c = threadIdx.x % kTeam; c < cols; c += kTeam) {
    const double old = x[c];
    x[c] = cosine * (old - tangent * y[c]);
    y[c] = cosine * (y[c] + tangent * old);
  }
  return true;
}

// Every pair of rows meets once, in the rounds of a round-robin tournament. Returns whether this thread rotated any.
__device__ bool Sweep(double* rows, int32_t rank) {
  const int32_t rounds = RoundUp(rank, 2) - 1;
  const int32_t pairs = (rounds + 1) / 2;
  bool rotated = false;
  for (int32_t round = 0; round < rounds; ++round) {
    for (int32_t first = threadIdx.x / kWarp * (kWarp / kTeam); first < pairs; first += blockDim.x / kTeam) {
      const int32_t pair = first + threadIdx.x % kWarp / kTeam;
      const int32_t i = (round + pair) % rounds;
      const int32_t j = pair == 0 ? rounds : FloorMod(round - pair, rounds);
      const bool plays = pair < pairs && j < rank;
      rotated |= Rotate(rows + i * rank, rows + (plays ? j : i) * rank, plays ? rank : 0);
    }
    __syncthreads();
  }
  return rotated;
}

// One-sided Jacobi: once the rows of a positive semidefinite matrix have been rotated until they are orthogonal, each
// is an eigenvector times its eigenvalue.
__device__ void FindEigensystem(const Subspace& s) {
  const int32_t rank = s.rank();
  double* const rows = s.gram.data();
  for (int32_t sweep = 0; sweep < kMostSweeps; ++sweep) {
    if (BlockSum(Sweep(rows, rank) ? 1 : 0, SharedMemory<double>()) == 0) break;
  }
  double* const norms = s.eigenvectors.data();  // Until they are sorted.
  for (int32_t i = threadIdx.x; i < rank; i += blockDim.x) {
    double squares = 0;
    for (int32_t c = 0; c < rank; ++c) squares += rows[i * rank + c] * rows[i * rank + c];
    norms[i] = std::sqrt(squares);
  }
  __syncthreads();
  double total = 0;
  for (int32_t i = 0; i < rank; ++i) total += norms[i];
  float* const places = s.rotation.data();  // Which is not in use yet.
  for (int32_t i = threadIdx.x; i < rank; i += blockDim.x) {
    int32_t place = 0;
    for (int32_t j = 0; j < rank; ++j) place += norms[j] > norms[i] || (norms[j] == norms[i] && j < i) ? 1 : 0;
    if (!std::isfinite(total)) place = i;
    s.eigenvalues[place] = std::isfinite(total) ? norms[i] : total - total;
    places[i] = static_cast<float>(place);
  }
  __syncthreads();
  for (int32_t k = threadIdx.x; k < rank * rank; k += blockDim.x) {
    const auto place = static_cast<int32_t>(places[k / rank]);
    s.eigenvectors[place * rank + k % rank] = s.eigenvalues[place] > 0 ? rows[k] / s.eigenvalues[place] : 0;
  }
}

// Sets products[j] to the product of rows i and j, for j up to i.
__device__ void FindRowProducts(ConstCuSubMatrix q, int32_t i, double* products) {
  __syncthreads();
  for (int32_t first = threadIdx.x / kWarp * (kWarp / kTeam); first <= i; first += blockDim.x / kTeam) {
    const int32_t j = first + threadIdx.x % kWarp / kTeam;
    const double product = RowProduct(q, i, j, j <= i ? q.cols() : 0);
    if (j <= i && threadIdx.x % kTeam == 0) products[j] = product;
  }
  __syncthreads();
}

// Gram-Schmidt. A row is projected again for as long as that takes much away, and replaced if next to nothing is left.
__device__ void Orthonormalize(CuSubMatrix q, int32_t i, double* products) {
  constexpr int32_t kMostPasses = 8;
  for (int32_t pass = 0; pass < kMostPasses; ++pass) {
    FindRowProducts(q, i, products);
    double left = products[i];
    for (int32_t j = 0; j < i; ++j) left -= products[j] * products[j];
    const double share = left / products[i];
    const bool dependent = !(share > 1e-10);
    const double scale = 1 / std::sqrt(std::max(left, 1e-4 * products[i]));
    for (int32_t c = threadIdx.x; c < q.cols(); c += blockDim.x) {
      double value = q(0, i, c);
      for (int32_t j = 0; j < i; ++j) value -= products[j] * q(0, j, c);
      q(0, i, c) = dependent ? RandomStream(i).Fork(pass).Uniform(c) - 0.5F : static_cast<float>(value * scale);
    }
    if (share > 0.5) return;
  }
}

__device__ void RestoreBasis(const Subspace& s) {
  if (!s.scalars->doubtful) return;
  double* const products = s.gram.data();
  bool skewed = false;
  for (int32_t i = 0; i < s.rank() && !skewed; ++i) {
    FindRowProducts(s.basis, i, products);
    for (int32_t j = 0; j <= i; ++j) skewed |= std::abs(products[j] - (i == j ? 1 : 0)) > kLargestSkew;
  }
  for (int32_t i = 0; i < s.rank() && skewed; ++i) Orthonormalize(s.basis, i, products);
}

struct Eigensystem {
  static constexpr uint32_t kThreads = kTeamThreads;
  static constexpr uint32_t kSharedBytes = kThreads / kWarp * sizeof(double);

  Subspace s;

  __device__ void operator()(uint32_t) const { FindEigensystem(s); }
};

struct Restoration {
  static constexpr uint32_t kThreads = kTeamThreads;

  Subspace s;

  __device__ void operator()(uint32_t) const { RestoreBasis(s); }
};

}  // namespace

void SolveSubspaces(std::span<const Subspace> subspaces) {
  cudamatrix::SideBySide(std::ssize(subspaces), [&](int64_t i) {
    Launch(subspaces[i].rank(), GramRow{subspaces[i]});
    Launch(1, Eigensystem{subspaces[i]});
  });
}

void RestoreOrthonormality(std::span<const Subspace> subspaces) {
  cudamatrix::SideBySide(std::ssize(subspaces), [&](int64_t i) { Launch(1, Restoration{subspaces[i]}); });
}

}  // namespace doppio::DOPPIO_BACKEND

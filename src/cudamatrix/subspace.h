// The small arithmetic of natural gradient, of Muon and of the semi-orthogonal constraint. Its results stay on the
// device, so a step never waits for them. nnet3/component/natural-gradient.h explains the symbols.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cudamatrix/views.h"

namespace doppio {

// A number times up to two that are in device memory.
struct Factor {
  float known = 1;
  std::array<const double*, 2> on_device{};

  // Only for kernels.
  constexpr float Value() const {
    float value = known;
    for (const double* each : on_device) value *= each != nullptr ? static_cast<float>(*each) : 1;
    return value;
  }
};

Factor operator*(Factor a, Factor b);

// out += factor * in
void AddScaledBy(Factor factor, ConstCuSubMatrix in, CuSubMatrix out);

// Scales values whose sum of squares is squares[0] to this norm. Zeros stay, and all become NaN if the sum is not
// finite.
void ScaleToNorm(float norm, ConstCuSums squares, CuSubMatrix values);

// A preconditioner of rank R and dimension D.
struct Subspace {
  static constexpr double kLeastVariance = 1e-10;

  struct Scalars {
    double floor;    // rho
    double squares;  // |X|^2 of the latest rows.
    double gamma;
    bool doubtful;  // Whether the latest update may have cost the basis its orthonormality.
  };

  CuSubMatrix basis;         // Q
  CuSubMatrix damped_basis;  // diag(e) Q
  CuSubMatrix moment;        // (X Q^T)^T X, and then Y
  CuSums spectrum;           // d
  CuSums damping;            // e
  Scalars* scalars = nullptr;

  // For an update. The matrices are R x R.
  CuSums gram;  // Y Y^T
  CuSums eigenvalues;
  CuSums eigenvectors;
  CuSubMatrix rotation;

  constexpr int32_t rank() const { return basis.sequences(); }
};

// Sets squares and gamma. `sums` has |X q_i|^2 for each i, and then |X|^2 but for `more_squares`.
void FindGamma(Subspace subspace, ConstCuSums sums, double more_squares);

// An update is one step of subspace iteration on T = (eta / N) X^T X + (1 - eta) F, which is never formed. It has five
// stages, of which those that are serial work take many subspaces at once, in a list on the host.
struct SubspaceStep {
  double eta;
  double count;  // N
  double alpha;
};

// Y = Q T
void CarrySubspace(Subspace subspace, SubspaceStep step);

// The eigenvalues of Y Y^T, descending, and its eigenvectors U^T, one per row. NaN if Y is not finite.
void SolveSubspaces(std::span<const Subspace> subspaces);

// Sets d, rho and e, and the rotation diag(1 / sigma) U^T that turns Y into the next Q.
void RenewSpectrum(Subspace subspace, SubspaceStep step);

// Where a basis is doubtful and Q Q^T is off by more than kLargestSkew, makes its rows orthonormal, in order. A row
// that depends on earlier ones is replaced.
inline constexpr double kLargestSkew = 1e-3;
void RestoreOrthonormality(std::span<const Subspace> subspaces);

void DampBasis(Subspace subspace);

// Turns P = W W^T into the matrix whose product with W is the step toward W W^T = scale^2 I. A negative constraint
// lets the scale float; `totals` then has the trace of P and the sum of its squares.
void FindSemiOrthogonalStep(float constraint, ConstCuSums totals, CuSubMatrix p);

}  // namespace doppio

#include "cudamatrix/subspace.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

constexpr Shape kOneRow{1, 1, 1};

DOPPIO_DEVICE double TotalOf(Lanes lanes, ConstCuSums values) {
  return lanes.Sum(static_cast<int32_t>(values.size()), [=](int32_t i) { return values[i]; });
}

DOPPIO_DEVICE double LeastSigma(const Subspace& s, SubspaceStep step) { return (1 - step.eta) * s.scalars->floor; }

}  // namespace

void ScaleToNorm(float norm, ConstCuSums squares, CuSubMatrix values) {
  MapRowsInLanes(values.shape(), [=] DOPPIO_DEVICE(int32_t t, int32_t n, Lanes lanes) {
    const double sum = squares[0];
    const auto scale = static_cast<float>(sum == 0 ? 0 : norm * std::sqrt(sum) / sum);
    float* row = values.Row(t, n);
    lanes.ForEach(values.cols(), [=](int32_t c) { row[c] *= scale; });
  });
}

void FindGamma(Subspace subspace, ConstCuSums sums, double more_squares) {
  const int32_t rank = subspace.rank();
  const ConstCuSums damping = subspace.damping;
  Subspace::Scalars* const scalars = subspace.scalars;
  MapRowsInLanes(kOneRow, [=] DOPPIO_DEVICE(int32_t, int32_t, Lanes lanes) {
    // |X (I - P)|^2 is the part of X outside the basis, plus (1 - e_i)^2 |X q_i|^2.
    const double squares = sums[rank] + more_squares;
    const double kept = std::max(squares - TotalOf(lanes, sums.first(rank)), 0.0) +
                        lanes.Sum(rank, [=](int32_t i) { return (1 - damping[i]) * (1 - damping[i]) * sums[i]; });
    lanes.Once([=] {
      scalars->squares = squares;
      scalars->gamma = kept == 0 ? 1 : std::sqrt(squares / kept);  // NaN if X is not finite, or huge.
    });
  });
}

// Y = (eta / N) (X Q^T)^T X + (1 - eta) diag(d + rho) Q
void CarrySubspace(Subspace subspace, SubspaceStep step) {
  const auto fresh = static_cast<float>(step.eta / step.count);
  MapRowsInLanes(subspace.basis.shape(), [=] DOPPIO_DEVICE(int32_t, int32_t i, Lanes lanes) {
    const auto carried = static_cast<float>((1 - step.eta) * (subspace.spectrum[i] + subspace.scalars->floor));
    const float* q = subspace.basis.Row(0, i);
    float* y = subspace.moment.Row(0, i);
    lanes.ForEach(subspace.basis.cols(), [=](int32_t c) { y[c] = fresh * y[c] + carried * q[c]; });
  });
}

void RenewSpectrum(Subspace subspace, SubspaceStep step) {
  const int32_t rank = subspace.rank();
  const double dim = subspace.basis.cols();
  MapRowsInLanes(subspace.rotation.shape(), [=] DOPPIO_DEVICE(int32_t, int32_t i, Lanes lanes) {
    const double least = LeastSigma(subspace, step);
    const double sigma = std::sqrt(std::max(subspace.eigenvalues[i], least * least));
    lanes.ForEach(rank, [&](int32_t j) {
      subspace.rotation(0, i, j) = static_cast<float>(subspace.eigenvectors[i * rank + j] / sigma);
    });
  });
  MapRowsInLanes(kOneRow, [=] DOPPIO_DEVICE(int32_t, int32_t, Lanes lanes) {
    const ConstCuSums values = subspace.eigenvalues;
    const CuSums spectrum = subspace.spectrum;
    const double least = LeastSigma(subspace, step);
    const auto sigma = [=](int32_t i) { return std::sqrt(std::max(values[i], least * least)); };
    const double trace = step.eta / step.count * subspace.scalars->squares +
                         (1 - step.eta) * (dim * subspace.scalars->floor + TotalOf(lanes, spectrum));
    const double rest = (trace - lanes.Sum(rank, sigma)) / (dim - rank);
    const double lowest = std::max(+Subspace::kLeastVariance, 5e-4 * sigma(0));
    const double floor = std::max(rest, lowest);
    lanes.ForEach(rank, [=](int32_t i) { spectrum[i] = std::max(sigma(i) - rest, lowest); });
    const double beta = (1 + step.alpha) * floor + step.alpha / dim * TotalOf(lanes, spectrum);
    lanes.ForEach(rank, [&](int32_t i) { subspace.damping[i] = spectrum[i] / (spectrum[i] + beta); });
    lanes.Once([&] {
      subspace.scalars->floor = floor;
      subspace.scalars->doubtful = values[rank - 1] < least * least || values[0] > 1e6 * values[rank - 1];
    });
  });
}

void DampBasis(Subspace subspace) {
  MapRowsInLanes(subspace.basis.shape(), [=] DOPPIO_DEVICE(int32_t, int32_t i, Lanes lanes) {
    const auto damping = static_cast<float>(subspace.damping[i]);
    const float* q = subspace.basis.Row(0, i);
    float* damped = subspace.damped_basis.Row(0, i);
    lanes.ForEach(subspace.basis.cols(), [=](int32_t c) { damped[c] = damping * q[c]; });
  });
}

// -(4 * speed / scale^2) (P - scale^2 I), after Povey et al., 2018.
void FindSemiOrthogonalStep(float constraint, ConstCuSums totals, CuSubMatrix p) {
  MapRowsInLanes(p.shape(), [=] DOPPIO_DEVICE(int32_t, int32_t i, Lanes lanes) {
    float* row = p.Row(0, i);
    double squared_scale = double{constraint} * constraint;
    double speed = 1.0 / 8;
    if (constraint < 0) {  // Far from convergence the step is shortened, to keep it stable.
      const double trace = totals[0];
      if (!(trace >= 1e-15)) return lanes.ForEach(p.cols(), [=](int32_t j) { row[j] = 0; });
      squared_scale = totals[1] / trace;
      const double spread = p.cols() * squared_scale / trace;
      if (spread > 1.02) speed = spread > 1.1 ? 1.0 / 32 : 1.0 / 16;
    }
    const auto rate = static_cast<float>(-4 * speed / squared_scale);
    lanes.Once([=] { row[i] -= static_cast<float>(squared_scale); });
    lanes.ForEach(p.cols(), [=](int32_t j) { row[j] *= rate; });
  });
}

}  // namespace doppio::DOPPIO_BACKEND

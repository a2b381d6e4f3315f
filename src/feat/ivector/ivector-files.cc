#include "feat/ivector/ivector-files.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace doppio::feat {
namespace {

template <typename Real>
bool AreFinite(std::span<const Real> values) {
  return std::all_of(values.begin(), values.end(), [](Real value) { return std::isfinite(value); });
}

template <typename Real>
DoubleVector ReadRawValues(Reader& in, int64_t count) {
  in.CheckCount(count, sizeof(Real), "values");
  std::vector<Real> values(count);
  in.ReadRaw(values.data(), values.size() * sizeof(Real));
  return {values.begin(), values.end()};
}

// A symmetric matrix is stored as its lower triangle, row by row.
DoubleMatrix ReadSymmetric(Reader& in, int32_t order) {
  const int64_t count = int64_t{order} * (order + 1) / 2;
  DoubleVector lower;
  if (in.binary()) {
    const bool narrow = in.Accept("FP");
    if (!narrow) in.Expect("DP");
    if (const int32_t found = in.ReadInt(); found != order)
      Fail("a covariance has dimension {}, where {} is expected", found, order);
    lower = narrow ? ReadRawValues<float>(in, count) : ReadRawValues<double>(in, count);
  } else {
    in.Expect("[");
    while (std::ssize(lower) < count) lower.push_back(in.ReadDouble());
    in.Expect("]");
  }
  DoubleMatrix matrix(order, order);
  auto next = lower.begin();
  for (int32_t r = 0; r < order; ++r) {
    for (int32_t c = 0; c <= r; ++c) matrix(r, c) = matrix(c, r) = *next++;
  }
  return matrix;
}

}  // namespace

void Read(Reader& in, DiagonalGmm& gmm) {
  in.Expect("<DiagGMM>");
  if (in.Accept("<GCONSTS>")) ReadValue<Vector>(in);
  gmm.weights = ReadField<Vector>(in, "<WEIGHTS>");
  gmm.means_over_variances = ReadField<Matrix>(in, "<MEANS_INVVARS>");
  gmm.inverse_variances = ReadField<Matrix>(in, "<INV_VARS>");
  in.Expect("</DiagGMM>");
  const Matrix& means = gmm.means_over_variances;
  const Matrix& inverse = gmm.inverse_variances;
  if (means.empty() || means.rows() != std::ssize(gmm.weights) || means.rows() != inverse.rows() ||
      means.cols() != inverse.cols()) {
    Fail("the weights, means and variances do not fit together");
  }
  if (!AreFinite<float>(gmm.weights) || !AreFinite(means.values()) || !AreFinite(inverse.values()))
    Fail("the model has NaN or infinite values");
  if (*std::min_element(gmm.weights.begin(), gmm.weights.end()) < 0 ||
      *std::min_element(inverse.values().begin(), inverse.values().end()) <= 0) {
    Fail("the model has a negative weight or variance");
  }
}

void Read(Reader& in, IvectorSubspace& subspace) {
  in.Expect("<IvectorExtractor>");
  if (!ReadField<DoubleMatrix>(in, "<w>").empty())
    Fail(ErrorKind::kUnsupported, "the Gaussians' weights depend on the i-vector, so it cannot be estimated online");
  ReadField<DoubleVector>(in, "<w_vec>");
  const auto count = ReadField<int32_t>(in, "<M>");
  if (count < 1) Fail("the extractor has {} Gaussians", count);
  for (int32_t g = 0; g < count; ++g) {
    const DoubleMatrix& next = subspace.projections.emplace_back(ReadValue<DoubleMatrix>(in));
    const DoubleMatrix& first = subspace.projections.front();
    if (next.empty() || next.rows() != first.rows() || next.cols() != first.cols() || !AreFinite(next.values()))
      Fail("the projection of Gaussian {} is damaged", g);
  }
  in.Expect("<SigmaInv>");
  for (int32_t g = 0; g < count; ++g) {
    if (!AreFinite<double>(
            subspace.precisions.emplace_back(ReadSymmetric(in, subspace.projections[0].rows())).values()))
      Fail("the covariance of Gaussian {} is damaged", g);
  }
  subspace.prior_offset = ReadField<double>(in, "<IvectorOffset>");
  if (!std::isfinite(subspace.prior_offset)) Fail("the offset of the prior is {}", subspace.prior_offset);
  in.Expect("</IvectorExtractor>");
}

}  // namespace doppio::feat

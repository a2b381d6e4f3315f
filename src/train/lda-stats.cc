#include "train/lda-stats.h"

#include <cmath>

#include "base/error.h"
#include "io/finite.h"

namespace doppio::train {
namespace {

// Adds weight * x x^T to the lower triangle.
template <typename Real>
void AddOuterProduct(double weight, std::span<const Real> x, DoubleMatrix& sum) {
  for (int32_t i = 0; i < sum.rows(); ++i) {
    const double factor = weight * x[i];
    const std::span<double> row = sum.Row(i);
    for (int32_t j = 0; j <= i; ++j) row[j] += factor * x[j];
  }
}

// Kaldi's packed symmetric matrix, in single precision.
void WriteLowerTriangle(Writer& out, const DoubleMatrix& matrix) {
  if (out.binary()) {
    out.WriteToken("FP");
    out.WriteInt(matrix.rows());
  } else {
    out.WriteRaw("[");
  }
  for (int32_t i = 0; i < matrix.rows(); ++i) {
    out.EndLine();
    for (int32_t j = 0; j <= i; ++j) {
      const auto value = static_cast<float>(matrix(i, j));
      out.binary() ? out.WriteRaw(&value, sizeof value) : out.WriteFloat(value);
    }
  }
  if (!out.binary()) out.WriteRaw("]\n");
}

}  // namespace

double LdaStats::Pruned(double weight) {
  if (std::abs(weight) >= rand_prune_) return weight;
  return random_.Chance(std::abs(weight) / rand_prune_) ? std::copysign(rand_prune_, weight) : 0;
}

void LdaStats::Add(const Matrix& features, const io::Posterior& classes, int32_t num_classes) {
  CheckFinite(features);
  if (counts_.empty()) {
    counts_.resize(num_classes);
    sums_ = DoubleMatrix(num_classes, features.cols());
    scatter_ = DoubleMatrix(features.cols(), features.cols());
  }
  if (num_classes != sums_.rows()) Fail("it has {} classes, but earlier examples have {}", num_classes, sums_.rows());
  for (int32_t row = 0; row < features.rows(); ++row) {
    const std::span<const float> x = features.Row(row);
    double total = 0;
    for (const auto& [label, unpruned] : classes[row]) {
      const double weight = Pruned(unpruned);
      if (weight == 0) continue;
      total += weight;
      counts_[label] += weight;
      for (int32_t i = 0; i < features.cols(); ++i) sums_(label, i) += weight * x[i];
    }
    if (total != 0) AddOuterProduct(total, x, scatter_);
  }
}

// The file holds the scatter about the class means, which loses less to single precision.
void Write(Writer& out, const LdaStats& stats) {
  const DoubleMatrix& sums = stats.sums_;
  DoubleMatrix within = stats.scatter_;
  for (int32_t label = 0; label < sums.rows(); ++label) {
    if (stats.counts_[label] != 0) AddOuterProduct(-1 / stats.counts_[label], sums.Row(label), within);
  }
  out.WriteToken("<LDAACCS>");
  WriteField(out, "<VECSIZE>", sums.cols());
  WriteField(out, "<NUMCLASSES>", sums.rows());
  WriteField(out, "<ZERO_ACCS>", Vector(stats.counts_.begin(), stats.counts_.end()));
  WriteField(out, "<FIRST_ACCS>", Matrix(sums.rows(), sums.cols(), Vector(sums.values().begin(), sums.values().end())));
  out.WriteToken("<SECOND_ACCS>");
  WriteLowerTriangle(out, within);
  out.WriteToken("</LDAACCS>");
}

}  // namespace doppio::train

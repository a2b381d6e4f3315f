#include "nnet3/component/values.h"

#include <algorithm>

#include "base/error.h"
#include "base/memory-limit.h"
#include "base/text.h"

namespace doppio::nnet3 {

Matrix NewWeights(int64_t rows, int64_t cols) {
  const double size = static_cast<double>(rows) * static_cast<double>(cols);
  if (size > 0x1p30) {
    Fail("a {} x {} matrix needs {} of memory; one component may have 2^30 parameters", rows, cols,
         FormatBytes(size * sizeof(float)));
  }
  CheckMemoryFor(size * sizeof(float));
  return {static_cast<int32_t>(rows), static_cast<int32_t>(cols)};
}

Vector Concatenated(std::span<const float> first, std::span<const float> second) {
  Vector both;
  both.reserve(first.size() + second.size());
  both.insert(both.end(), first.begin(), first.end());
  both.insert(both.end(), second.begin(), second.end());
  return both;
}

const Vector& NotEmpty(const Vector& values) {
  if (values.empty()) Fail("its vector is empty");
  return values;
}

void SplitOffBias(const Matrix& matrix, Matrix& weights, Vector& bias) {
  weights = Matrix(matrix.rows(), matrix.cols() - 1);
  bias.resize(matrix.rows());
  for (int32_t r = 0; r < matrix.rows(); ++r) {
    std::copy_n(matrix.Row(r).begin(), weights.cols(), weights.Row(r).begin());
    bias[r] = matrix.Row(r).back();
  }
}

}  // namespace doppio::nnet3

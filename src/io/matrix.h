// Dense matrices in host memory: what files hold. Arithmetic is CuMatrix's job. Vectors are std::vector.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace doppio {

// Row-major, without padding.
template <typename Real>
class BasicMatrix {
 public:
  BasicMatrix() = default;
  BasicMatrix(int32_t rows, int32_t cols, Real value = 0)
      : rows_(rows), cols_(cols), values_(static_cast<size_t>(rows) * cols, value) {}
  BasicMatrix(int32_t rows, int32_t cols, std::vector<Real> values)
      : rows_(rows), cols_(cols), values_(std::move(values)) {}

  int32_t rows() const { return rows_; }
  int32_t cols() const { return cols_; }
  bool empty() const { return values_.empty(); }

  Real* data() { return values_.data(); }
  const Real* data() const { return values_.data(); }
  std::span<Real> values() { return values_; }
  std::span<const Real> values() const { return values_; }

  std::span<Real> Row(int32_t row) { return values().subspan(Offset(row), cols_); }
  std::span<const Real> Row(int32_t row) const { return values().subspan(Offset(row), cols_); }
  Real& operator()(int32_t row, int32_t col) { return values_[Offset(row) + col]; }
  Real operator()(int32_t row, int32_t col) const { return values_[Offset(row) + col]; }

  bool operator==(const BasicMatrix&) const = default;

 private:
  size_t Offset(int32_t row) const { return static_cast<size_t>(row) * cols_; }

  int32_t rows_ = 0;
  int32_t cols_ = 0;
  std::vector<Real> values_;
};

using Matrix = BasicMatrix<float>;
using DoubleMatrix = BasicMatrix<double>;
using Vector = std::vector<float>;
using DoubleVector = std::vector<double>;

}  // namespace doppio

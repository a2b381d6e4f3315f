// Sparse matrices, which hold class labels, in compressed sparse row form.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/reader.h"
#include "io/writer.h"

namespace doppio::io {

class SparseMatrix {
 public:
  SparseMatrix() = default;
  explicit SparseMatrix(int32_t cols) : cols_(cols) {}  // With no rows yet.

  int32_t rows() const { return static_cast<int32_t>(row_starts_.size()) - 1; }
  int32_t cols() const { return cols_; }

  // Row r has the elements row_starts()[r] up to row_starts()[r + 1], with increasing columns in [0, cols()).
  std::span<const int32_t> row_starts() const { return row_starts_; }
  std::span<const int32_t> columns() const { return columns_; }
  std::span<const float> values() const { return values_; }

  // Building: Add the elements of a row from left to right, then EndRow. A column out of place is an error.
  void Add(int32_t column, float value);
  void EndRow() { row_starts_.push_back(static_cast<int32_t>(columns_.size())); }
  void AppendRow(const SparseMatrix& source, int32_t row, float scale = 1);

  void Scale(float factor);
  void DecodeTo(float* out, int64_t row_stride) const;

  bool operator==(const SparseMatrix&) const = default;

 private:
  int32_t cols_ = 0;
  std::vector<int32_t> row_starts_{0};
  std::vector<int32_t> columns_;
  std::vector<float> values_;
};

void Read(Reader& in, SparseMatrix& matrix);
void Write(Writer& out, const SparseMatrix& matrix);

}  // namespace doppio::io

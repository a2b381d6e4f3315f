#include "io/general-matrix.h"

#include <algorithm>

#include "base/error.h"

namespace doppio {

int32_t GeneralMatrix::rows() const {
  return std::visit([](const auto& matrix) { return matrix.rows(); }, form_);
}

int32_t GeneralMatrix::cols() const {
  return std::visit([](const auto& matrix) { return matrix.cols(); }, form_);
}

Matrix GeneralMatrix::ToDense() const {
  if (dense() != nullptr) return *dense();
  Matrix matrix(rows(), cols());
  DecodeTo(matrix.data(), cols());
  return matrix;
}

void GeneralMatrix::DecodeTo(float* out, int64_t row_stride) const {
  if (compressed() != nullptr) return compressed()->DecodeTo(out, row_stride);
  if (sparse() != nullptr) return sparse()->DecodeTo(out, row_stride);
  const Matrix& matrix = *dense();
  for (int32_t row = 0; row < matrix.rows(); ++row) {
    std::copy_n(matrix.Row(row).data(), matrix.cols(), out + row * row_stride);
  }
}

GeneralMatrix GeneralMatrix::SelectRows(std::span<const int32_t> rows) const {
  if (compressed() != nullptr) return compressed()->SelectRows(rows);
  if (sparse() != nullptr) {
    io::SparseMatrix part(cols());
    for (const int32_t row : rows) part.AppendRow(*sparse(), row);
    return part;
  }
  Matrix part(static_cast<int32_t>(rows.size()), cols());
  float* out = part.data();
  for (const int32_t row : rows) out = std::copy_n(dense()->Row(row).data(), part.cols(), out);
  return part;
}

void GeneralMatrix::Compress(io::Compression method) {
  if (dense() != nullptr) form_ = io::CompressedMatrix(*dense(), method);
}

void GeneralMatrix::Scale(float factor) {
  if (auto* matrix = std::get_if<io::SparseMatrix>(&form_)) return matrix->Scale(factor);
  if (compressed() != nullptr) form_ = ToDense();
  for (float& value : std::get<Matrix>(form_).values()) value *= factor;
}

GeneralMatrix StackRows(std::span<const GeneralMatrix* const> parts) {
  if (parts.empty()) return {};
  const int32_t cols = parts[0]->cols();
  int64_t rows = 0;
  bool all_sparse = true;
  for (const GeneralMatrix* part : parts) {
    if (part->cols() != cols) Fail("cannot join matrices of dimension {} and {}", cols, part->cols());
    rows += part->rows();
    all_sparse = all_sparse && part->sparse() != nullptr;
  }
  if (!std::in_range<int32_t>(rows)) Fail("cannot join matrices into one of {} rows", rows);
  if (all_sparse) {
    io::SparseMatrix stack(cols);
    for (const GeneralMatrix* part : parts) {
      for (int32_t row = 0; row < part->sparse()->rows(); ++row) stack.AppendRow(*part->sparse(), row);
    }
    return stack;
  }
  Matrix stack(static_cast<int32_t>(rows), cols);
  float* out = stack.data();
  for (const GeneralMatrix* part : parts) {
    part->DecodeTo(out, cols);
    out += int64_t{part->rows()} * cols;
  }
  return stack;
}

std::optional<std::string> DescribeNonFinite(const GeneralMatrix& matrix) {
  if (matrix.dense() != nullptr) return DescribeNonFinite(*matrix.dense());
  const io::SparseMatrix* sparse = matrix.sparse();
  const std::optional<size_t> found = sparse != nullptr ? FindNonFinite(sparse->values()) : std::nullopt;
  if (!found) return std::nullopt;
  const std::span<const int32_t> starts = sparse->row_starts();
  const int64_t row = std::upper_bound(starts.begin(), starts.end(), static_cast<int32_t>(*found)) - starts.begin() - 1;
  return DescribeNonFinite(sparse->values()[*found], row, sparse->columns()[*found]);
}

void CheckFinite(const GeneralMatrix& matrix) {
  if (const std::optional<std::string> fault = DescribeNonFinite(matrix)) Fail("found {}", *fault);
}

void Read(Reader& in, GeneralMatrix& matrix) {
  const int first = in.PeekByte();
  if (in.binary() ? first == 'S' : first == 'r' && in.PeekToken().starts_with("rows=")) {
    matrix = ReadValue<io::SparseMatrix>(in);
  } else if (in.binary() && first == 'C') {
    matrix = ReadValue<io::CompressedMatrix>(in);
  } else {
    matrix = ReadValue<Matrix>(in);
  }
}

void Write(Writer& out, const GeneralMatrix& matrix) {
  if (matrix.compressed() != nullptr) return Write(out, *matrix.compressed());
  if (matrix.sparse() != nullptr) return Write(out, *matrix.sparse());
  Write(out, *matrix.dense());
}

}  // namespace doppio

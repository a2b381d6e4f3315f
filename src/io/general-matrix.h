// A matrix that is dense, compressed or sparse, and keeps that form when it is read, cut and written.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "io/compressed-matrix.h"
#include "io/finite.h"
#include "io/matrix.h"
#include "io/sparse-matrix.h"

namespace doppio {

class GeneralMatrix {
 public:
  GeneralMatrix() = default;
  GeneralMatrix(Matrix matrix) : form_(std::move(matrix)) {}                // NOLINT(google-explicit-constructor)
  GeneralMatrix(io::CompressedMatrix matrix) : form_(std::move(matrix)) {}  // NOLINT(google-explicit-constructor)
  GeneralMatrix(io::SparseMatrix matrix) : form_(std::move(matrix)) {}      // NOLINT(google-explicit-constructor)

  int32_t rows() const;
  int32_t cols() const;

  // Exactly one of these is not null.
  const Matrix* dense() const { return std::get_if<Matrix>(&form_); }
  const io::CompressedMatrix* compressed() const { return std::get_if<io::CompressedMatrix>(&form_); }
  const io::SparseMatrix* sparse() const { return std::get_if<io::SparseMatrix>(&form_); }

  Matrix ToDense() const;

  // Writes row r to out + r * row_stride.
  void DecodeTo(float* out, int64_t row_stride) const;

  // The given rows, which may repeat, in the same form.
  GeneralMatrix SelectRows(std::span<const int32_t> rows) const;

  // Compresses a dense matrix, and leaves the other forms alone.
  void Compress(io::Compression method = io::Compression::kAutomatic);

  // A compressed matrix becomes dense.
  void Scale(float factor);

  bool operator==(const GeneralMatrix&) const = default;

 private:
  std::variant<Matrix, io::CompressedMatrix, io::SparseMatrix> form_;
};

// One below the other: sparse if all are, else dense.
GeneralMatrix StackRows(std::span<const GeneralMatrix* const> parts);

// As in finite.h. A compressed matrix is always finite.
std::optional<std::string> DescribeNonFinite(const GeneralMatrix& matrix);
void CheckFinite(const GeneralMatrix& matrix);

void Read(Reader& in, GeneralMatrix& matrix);
void Write(Writer& out, const GeneralMatrix& matrix);

}  // namespace doppio

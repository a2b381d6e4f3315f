#include "io/sparse-matrix.h"

#include <algorithm>

#include "base/error.h"

namespace doppio::io {
namespace {

// A size follows a token in binary ("SM 2") and a label in text ("rows=2").
int32_t ReadSize(Reader& in, std::string_view token, std::string_view label) {
  if (in.binary()) {
    in.Expect(token);
  } else {
    in.PeekByte();
    if (in.bytes().Peek(label.size()) != label) in.Unexpected(fmt::format("'{}' of a sparse matrix", label));
    in.bytes().Skip(label.size());
  }
  const int32_t size = in.ReadInt();
  if (size < 0) Fail("damaged before byte {}: a sparse matrix with {}{}", in.bytes().offset(), label, size);
  return size;
}

void WriteSize(Writer& out, std::string_view token, std::string_view label, int32_t size) {
  out.WriteRaw(out.binary() ? token : label);
  if (out.binary()) out.WriteRaw(" ");
  out.WriteInt(size);
}

void ReadRow(Reader& in, SparseMatrix& matrix) {
  const auto read_element = [&] {
    const int32_t column = in.ReadInt();
    matrix.Add(column, in.ReadFloat());
  };
  if (in.binary()) {
    const int32_t count = in.ReadInt();
    in.CheckCount(count, 10, "sparse elements");
    for (int32_t i = 0; i < count; ++i) read_element();
  } else {
    in.Expect("[");
    while (!in.Accept("]")) read_element();
  }
  matrix.EndRow();
}

}  // namespace

void SparseMatrix::Add(int32_t column, float value) {
  if (column < 0 || column >= cols_) {
    Fail("frame {} has label {}, but the dimension is {}, so labels run from 0 to {}", rows(), column, cols_,
         cols_ - 1);
  }
  if (std::ssize(columns_) > row_starts_.back() && column <= columns_.back()) {
    Fail("frame {} has label {} after {}; the labels of a sparse row must increase", rows(), column, columns_.back());
  }
  columns_.push_back(column);
  values_.push_back(value);
}

void SparseMatrix::AppendRow(const SparseMatrix& source, int32_t row, float scale) {
  for (int32_t i = source.row_starts_[row]; i < source.row_starts_[row + 1]; ++i) {
    Add(source.columns_[i], scale * source.values_[i]);
  }
  EndRow();
}

void SparseMatrix::Scale(float factor) {
  for (float& value : values_) value *= factor;
}

void SparseMatrix::DecodeTo(float* out, int64_t row_stride) const {
  for (int32_t row = 0; row < rows(); ++row, out += row_stride) {
    std::fill_n(out, cols_, 0.0F);
    for (int32_t i = row_starts_[row]; i < row_starts_[row + 1]; ++i) out[columns_[i]] = values_[i];
  }
}

void Read(Reader& in, SparseMatrix& matrix) {
  const int32_t rows = ReadSize(in, "SM", "rows=");
  matrix = {};
  for (int32_t row = 0; row < rows; ++row) {
    const int32_t cols = ReadSize(in, "SV", "dim=");
    if (row == 0) matrix = SparseMatrix(cols);
    if (cols != matrix.cols()) Fail("sparse row {} has dimension {}, but the first has {}", row, cols, matrix.cols());
    ReadRow(in, matrix);
  }
}

void Write(Writer& out, const SparseMatrix& matrix) {
  WriteSize(out, "SM", "rows=", matrix.rows());
  for (int32_t row = 0; row < matrix.rows(); ++row) {
    const int32_t begin = matrix.row_starts()[row];
    const int32_t end = matrix.row_starts()[row + 1];
    WriteSize(out, "SV", "dim=", matrix.cols());
    out.binary() ? out.WriteInt(end - begin) : out.WriteToken("[");
    for (int32_t i = begin; i < end; ++i) {
      out.WriteInt(matrix.columns()[i]);
      out.WriteFloat(matrix.values()[i]);
    }
    if (!out.binary()) out.WriteToken("]");
  }
  out.EndLine();
}

}  // namespace doppio::io

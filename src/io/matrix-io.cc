// Dense vectors and matrices in files. Declared in reader.h and writer.h.

#include <type_traits>

#include "base/error.h"
#include "base/text.h"
#include "io/compressed-matrix.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio {
namespace {

template <typename Real, typename Stored>
std::vector<Real> ReadValues(Reader& in, int64_t count) {
  in.CheckCount(count, sizeof(Stored), "numbers");
  std::vector<Stored> stored(count);
  in.ReadRaw(stored.data(), stored.size() * sizeof(Stored));
  if constexpr (std::is_same_v<Real, Stored>) {
    return stored;
  } else {
    return {stored.begin(), stored.end()};
  }
}

// Appends the numbers up to the end of a row, and consumes and returns what ends it: ']', ';' or a line ending.
template <typename Real>
int ReadTextRow(Reader& in, std::vector<Real>& values) {
  ByteReader& bytes = in.bytes();
  while (true) {
    const int next = bytes.Peek();
    if (next == ']' || next == ';' || next == '\n' || next == '\r') return bytes.Get();
    if (next == ByteReader::kEnd) in.Unexpected("']'");
    if (IsSpace(next)) {
      bytes.Skip(1);
    } else {
      values.push_back(ReadValue<Real>(in));
    }
  }
}

template <typename Real>
BasicMatrix<Real> ReadTextMatrix(Reader& in, std::string_view what) {
  if (in.PeekByte() != '[') in.Unexpected(what);
  in.bytes().Skip(1);
  std::vector<Real> values;
  int32_t rows = 0;
  size_t cols = 0;
  for (int ending = 0; ending != ']';) {
    const size_t before = values.size();
    ending = ReadTextRow(in, values);
    const size_t length = values.size() - before;
    if (length == 0) continue;
    if (rows++ == 0) cols = length;
    if (length != cols) {
      Fail("the rows differ in length: row {} has {} numbers, but the first has {}{}", rows, length, cols,
           ending != ']' && in.PeekByte() == ByteReader::kEnd ? "; the input is truncated" : "");
    }
  }
  if (in.bytes().Peek() == '\r') in.bytes().Skip(1);
  if (in.bytes().Peek() == '\n') in.bytes().Skip(1);
  return {rows, static_cast<int32_t>(cols), std::move(values)};
}

template <typename Real>
std::vector<Real> ReadVector(Reader& in) {
  if (!in.binary()) {
    const BasicMatrix<Real> matrix = ReadTextMatrix<Real>(in, "a vector, which begins with '['");
    if (matrix.rows() > 1) Fail("expected a vector, found a matrix of {} rows", matrix.rows());
    return {matrix.values().begin(), matrix.values().end()};
  }
  if (in.Accept("FV")) return ReadValues<Real, float>(in, in.ReadInt());
  if (in.Accept("DV")) return ReadValues<Real, double>(in, in.ReadInt());
  in.Unexpected("a vector");
}

template <typename Real, typename Stored>
BasicMatrix<Real> ReadBinaryMatrix(Reader& in) {
  const int32_t rows = in.ReadInt();
  const int32_t cols = in.ReadInt();
  if (rows < 0 || cols < 0) Fail("damaged before byte {}: a matrix of {} x {}", in.bytes().offset(), rows, cols);
  if (rows == 0 || cols == 0) return {};
  return {rows, cols, ReadValues<Real, Stored>(in, int64_t{rows} * cols)};
}

template <typename Real>
BasicMatrix<Real> ReadAnyMatrix(Reader& in) {
  if (!in.binary()) return ReadTextMatrix<Real>(in, "a matrix, which begins with '['");
  if (in.Accept("FM")) return ReadBinaryMatrix<Real, float>(in);
  if (in.Accept("DM")) return ReadBinaryMatrix<Real, double>(in);
  if (in.PeekByte() != 'C') in.Unexpected("a matrix");
  Matrix decoded = ReadValue<io::CompressedMatrix>(in).ToDense();
  if constexpr (std::is_same_v<Real, float>) {
    return decoded;
  } else {
    return {decoded.rows(), decoded.cols(), DoubleVector(decoded.values().begin(), decoded.values().end())};
  }
}

template <typename Real>
void WriteVector(Writer& out, std::span<const Real> vector) {
  if (out.binary()) {
    out.WriteToken(std::is_same_v<Real, float> ? "FV" : "DV");
    out.WriteInt(static_cast<int32_t>(vector.size()));
    return out.WriteRaw(vector.data(), vector.size_bytes());
  }
  out.WriteRaw(" [ ");
  for (const Real value : vector) Write(out, value);
  out.WriteRaw("]\n");
}

template <typename Real>
void WriteMatrix(Writer& out, const BasicMatrix<Real>& matrix) {
  if (out.binary()) {
    out.WriteToken(std::is_same_v<Real, float> ? "FM" : "DM");
    out.WriteInt(matrix.empty() ? 0 : matrix.rows());  // Kaldi has only one empty shape.
    out.WriteInt(matrix.empty() ? 0 : matrix.cols());
    return out.WriteRaw(matrix.data(), matrix.values().size_bytes());
  }
  if (matrix.empty()) return out.WriteRaw(" [ ]\n");
  out.WriteRaw(" [");
  for (int32_t row = 0; row < matrix.rows(); ++row) {
    out.WriteRaw("\n  ");
    for (const Real value : matrix.Row(row)) Write(out, value);
  }
  out.WriteRaw("]\n");
}

}  // namespace

void Read(Reader& in, Vector& vector) { vector = ReadVector<float>(in); }
void Read(Reader& in, DoubleVector& vector) { vector = ReadVector<double>(in); }
void Read(Reader& in, Matrix& matrix) { matrix = ReadAnyMatrix<float>(in); }
void Read(Reader& in, DoubleMatrix& matrix) { matrix = ReadAnyMatrix<double>(in); }

void Write(Writer& out, const Vector& vector) { WriteVector<float>(out, vector); }
void Write(Writer& out, const DoubleVector& vector) { WriteVector<double>(out, vector); }
void Write(Writer& out, const Matrix& matrix) { WriteMatrix(out, matrix); }
void Write(Writer& out, const DoubleMatrix& matrix) { WriteMatrix(out, matrix); }

}  // namespace doppio

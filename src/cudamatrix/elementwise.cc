#include "cudamatrix/elementwise.h"

#include <cmath>

#include "cudamatrix/launchers.h"

namespace doppio {

void Fill(float value, CuSubMatrix out) {
  Map(out.shape(), [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) = value; });
}

void AddConstant(float value, CuSubMatrix out) {
  Map(out.shape(), [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) += value; });
}

void Multiply(ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out) {
  Map(out.shape(), [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) = a(f, n, c) * b(f, n, c); });
}

void GatherColumns(ConstCuSubMatrix in, std::span<const int32_t> map, CuSubMatrix out) {
  Map(out.shape(), [=](int32_t f, int32_t n, int32_t c) { out(f, n, c) = in(f, n, map[c]); });
}

void ScaleRows(ConstCuSubVector scales, CuSubMatrix matrix) {
  Map(matrix.shape(), [=](int32_t f, int32_t n, int32_t c) { matrix(f, n, c) *= scales[n]; });
}

void AddToDiagonal(float value, CuSubMatrix matrix) {
  MapItems(matrix.cols(), 1, [=](int64_t i) { matrix.Row(i)[i] += value; });
}

double Trace(ConstCuSubMatrix matrix) {
  return ReduceItems(matrix.cols(), 1, [=](int64_t i) { return matrix.Row(i)[i]; });
}

void ZeroPadding(RowMask mask, CuSubMatrix matrix) {
  if (mask.num_padding == 0) return;
  MapRows(matrix.shape(), [=](int32_t f, int32_t n) {
    if (!mask.Has(f, n)) std::fill_n(matrix.Row(f, n), matrix.cols(), 0.0F);
  });
}

void AddColumnSums(ConstCuSubMatrix in, RowMask mask, CuSums sums) {
  ReduceColumns(in.shape(), mask, sums, [=](int32_t f, int32_t n, int32_t c) { return in(f, n, c); });
}

void AddColumnSquares(ConstCuSubMatrix in, RowMask mask, CuSums sums) {
  ReduceColumns(in.shape(), mask, sums, [=](int32_t f, int32_t n, int32_t c) { return in(f, n, c) * in(f, n, c); });
}

double Sum(ConstCuSubMatrix a) {
  return ReduceItems(a.rows(), a.cols(), [=](int64_t r) {
    const float* row = a.Row(r);
    double sum = 0;
    for (int32_t c = 0; c < a.cols(); ++c) sum += row[c];
    return sum;
  });
}

bool AllFinite(ConstCuSubMatrix a) { return std::isfinite(Sum(a)); }

void Axpby(double a, ConstCuSums x, double b, CuSums y) {
  MapItems(std::ssize(y), 1, [=](int64_t i) { y[i] = a * x[i] + (b == 0 ? 0 : b * y[i]); });
}

void Scale(float scale, CuSubVector y) {
  if (scale == 0) return Fill(0, AsRow(y));
  Axpby(scale, y, 0, y);
}

void Scale(double scale, CuSums y) {
  MapItems(std::ssize(y), 1, [=](int64_t i) { y[i] = scale == 0 ? 0 : scale * y[i]; });
}

void CopySums(ConstCuSums in, CuSubMatrix out) {
  Map(out.shape(), [=](int32_t f, int32_t n, int32_t c) {
    out(f, n, c) = static_cast<float>(in[(int64_t{f} * out.sequences() + n) * out.cols() + c]);
  });
}

}  // namespace doppio

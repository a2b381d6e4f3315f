#include "cudamatrix/elementwise.h"

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void AddConstant(float value, CuSubMatrix out) {
  Map(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { out(f, n, c) += value; });
}

void Multiply(ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out) {
  Map(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { out(f, n, c) = a(f, n, c) * b(f, n, c); });
}

void GatherColumns(ConstCuSubMatrix in, std::span<const int32_t> map, CuSubMatrix out) {
  Map(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { out(f, n, c) = in(f, n, map[c]); });
}

void AddTrace(ConstCuSubMatrix matrix, CuSums total) {
  ReduceItems(matrix.cols(), 1, total, [=] DOPPIO_DEVICE(int64_t i) { return matrix.Row(i)[i]; });
}

void ZeroPadding(RowMask mask, CuSubMatrix matrix) {
  if (mask.num_padding == 0) return;
  MapRowsInLanes(matrix.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    if (!mask.Has(f, n)) lanes.ForEach(matrix.cols(), [=](int32_t c) { matrix(f, n, c) = 0; });
  });
}

void AddColumnSums(ConstCuSubMatrix in, RowMask mask, CuSums sums) {
  ReduceColumns(in.shape(), mask, sums, [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { return in(f, n, c); });
}

void AddColumnSquares(ConstCuSubMatrix in, RowMask mask, CuSums sums) {
  ReduceColumns(in.shape(), mask, sums,
                [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { return in(f, n, c) * in(f, n, c); });
}

void AddSum(ConstCuSubMatrix a, CuSums total) {
  ReduceElements(a.shape(), {}, total, [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { return a(f, n, c); });
}

void Axpby(double a, ConstCuSums x, double b, CuSums y) {
  MapItems(std::ssize(y), 1, [=] DOPPIO_DEVICE(int64_t i) { y[i] = a * x[i] + (b == 0 ? 0 : b * y[i]); });
}

void Scale(float scale, CuSubVector y) {
  if (scale == 0) return doppio::Fill(0, AsRow(y));
  doppio::Axpby(scale, y, 0, y);
}

void Scale(double scale, CuSums y) {
#ifdef DOPPIO_CUDA  // There it can share a launch with the fills beside it.
  if (scale == 0) return doppio::Fill(0, AsRow(std::span(reinterpret_cast<float*>(y.data()), 2 * y.size())));
#endif
  MapItems(std::ssize(y), 1, [=] DOPPIO_DEVICE(int64_t i) { y[i] = scale == 0 ? 0 : scale * y[i]; });
}

void CopySums(ConstCuSums in, CuSubMatrix out) {
  Map(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    out(f, n, c) = static_cast<float>(in[(int64_t{f} * out.sequences() + n) * out.cols() + c]);
  });
}

}  // namespace doppio::DOPPIO_BACKEND

#include "cudamatrix/pooling.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

// row[c] = the sum of term(frame, c) over a window.
template <typename Term>
DOPPIO_DEVICE void SumWindow(Lanes lanes, FrameSpan window, float* row, int32_t cols, Term term) {
  lanes.ForEach(cols, [=](int32_t c) { row[c] = 0; });
  for (int32_t frame = window.begin; frame < window.end; ++frame) {
    lanes.ForEach(cols, [=](int32_t c) { row[c] += term(frame, c); });
  }
}

}  // namespace

void ExtractStatistics(PoolingWindows windows, ConstCuSubMatrix in, RowMask in_mask, CuSubMatrix out) {
  const int32_t dim = in.cols();
  MapRowsInLanes(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    // Padding holds zeros, so only the count needs the mask.
    const FrameSpan window = windows.inputs[f];
    float* y = out.Row(f, n);
    SumWindow(lanes, window, y, 1, [=](int32_t i, int32_t) { return static_cast<float>(in_mask.Has(i, n)); });
    SumWindow(lanes, window, y + 1, dim, [=](int32_t i, int32_t c) { return in(i, n, c); });
    SumWindow(lanes, window, y + 1 + dim, out.cols() - 1 - dim,
              [=](int32_t i, int32_t c) { return in(i, n, c) * in(i, n, c); });
  });
}

void ExtractStatisticsBackprop(PoolingWindows windows, ConstCuSubMatrix in, ConstCuSubMatrix out_deriv,
                               CuSubMatrix in_deriv) {
  const int32_t dim = in.cols();
  const bool squares = out_deriv.cols() > 1 + dim;
  MapRowsInLanes(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    SumWindow(lanes, windows.outputs[f], in_deriv.Row(f, n), dim, [=](int32_t o, int32_t c) {
      return out_deriv(o, n, 1 + c) + (squares ? 2 * in(f, n, c) * out_deriv(o, n, 1 + dim + c) : 0);
    });
  });
}

void PoolStatistics(PoolingWindows windows, PoolingRule rule, ConstCuSubMatrix in, CuSubMatrix counts,
                    CuSubMatrix out) {
  const int32_t dim = in.cols() - 1;
  MapRowsInLanes(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    SumWindow(lanes, windows.inputs[f], counts.Row(f, n), 1, [=](int32_t i, int32_t) { return in(i, n, 0); });
    const float count = counts(f, n, 0);
    lanes.ForEach(rule.log_counts, [=](int32_t c) { out(f, n, c) = std::log(count); });
    float* means = out.Row(f, n) + rule.log_counts;
    SumWindow(lanes, windows.inputs[f], means, dim, [=](int32_t i, int32_t c) { return in(i, n, 1 + c); });
    lanes.ForEach(dim, [=](int32_t c) { means[c] /= count; });
    if (!rule.stddevs) return;
    float* second = means + dim / 2;
    lanes.ForEach(dim / 2, [=](int32_t c) {
      second[c] = std::sqrt(std::max(second[c] - means[c] * means[c], rule.variance_floor));
    });
  });
}

void PoolStatisticsBackprop(PoolingWindows windows, PoolingRule rule, ConstCuSubMatrix counts, ConstCuSubMatrix out,
                            ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv) {
  const int32_t dim = in_deriv.cols() - 1;
  const int32_t half = dim / 2;
  const ConstCuSubMatrix y = out.Cols(rule.log_counts, dim);
  const ConstCuSubMatrix g = out_deriv.Cols(rule.log_counts, dim);
  MapRowsInLanes(in_deriv.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    lanes.Once([=] { in_deriv(f, n, 0) = 0; });
    SumWindow(lanes, windows.outputs[f], in_deriv.Row(f, n) + 1, dim, [=](int32_t o, int32_t c) {
      const float count = counts(o, n, 0);
      if (count == 0) return 0.0F;
      if (!rule.stddevs) return g(o, n, c) / count;
      const int32_t stddev_col = c < half ? c + half : c;
      const float stddev = y(o, n, stddev_col);
      const float variance_deriv = stddev > 0 ? g(o, n, stddev_col) / (2 * stddev) : 0;  // 0 in padding.
      return (c < half ? g(o, n, c) - 2 * y(o, n, c) * variance_deriv : variance_deriv) / count;
    });
  });
}

}  // namespace doppio::DOPPIO_BACKEND

#include "cudamatrix/activations.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

constexpr float kLeastMeanSquare = 0x1p-66F;

}  // namespace

void AddSlopeSums(Activation activation, ConstCuSubMatrix out, RowMask mask, CuSums sums) {
  if (activation == Activation::kRectifier) {
    return ReduceColumns(out.shape(), mask, sums,
                         [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { return out(f, n, c) > 0 ? 1.0F : 0.0F; });
  }
  const float lowest = activation == Activation::kTanh ? -1 : 0;
  ReduceColumns(out.shape(), mask, sums, [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    return (out(f, n, c) - lowest) * (1 - out(f, n, c));
  });
}

void ChooseRepairs(ConstCuSums slope_sums, RepairRule rule, CuSubVector repair, CuSums num_repaired) {
  const int64_t blocks = std::ssize(slope_sums) / rule.block_dim;
  MapItems(std::ssize(repair), blocks, [=] DOPPIO_DEVICE(int64_t col) {
    double sum = 0;
    for (int64_t block = 0; block < blocks; ++block) sum += slope_sums[block * rule.block_dim + col % rule.block_dim];
    const double mean = sum / static_cast<double>(blocks);
    repair[col] = (mean <= rule.lower ? rule.strength : 0) - (mean > rule.upper ? rule.strength : 0);
  });
  ReduceColumns({1, rule.block_dim, 1}, {}, num_repaired,
                [=] DOPPIO_DEVICE(int32_t, int32_t col, int32_t) { return repair[col] != 0 ? 1.0F : 0.0F; });
}

void NormalizeRows(ConstCuSubMatrix in, float target_rms, CuSubMatrix out) {
  const int32_t dim = in.cols();
  const float to_mean_square = 1 / (static_cast<float>(dim) * target_rms * target_rms);
  MapRowsInLanes(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const float* x = in.Row(f, n);
    float* y = out.Row(f, n);
    const float squares = lanes.Sum(dim, [=](int32_t c) { return x[c] * x[c]; });
    const float mean_square = std::max(squares * to_mean_square, +kLeastMeanSquare);
    const float scale = 1 / std::sqrt(mean_square);
    lanes.ForEach(dim, [=](int32_t c) { y[c] = x[c] * scale; });
    if (out.cols() > dim) lanes.Once([=] { y[dim] = std::log(mean_square) / 2 + std::log(target_rms); });
  });
}

void NormalizeRowsBackprop(ConstCuSubMatrix in, float target_rms, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv) {
  // With q = k |x|^2 and y = x / sqrt(q):  dx = g / sqrt(q) + (k / q) (g_log - g.y) x.
  const int32_t dim = in.cols();
  const float k = 1 / (static_cast<float>(dim) * target_rms * target_rms);
  MapRowsInLanes(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const float* x = in.Row(f, n);
    const float* g = out_deriv.Row(f, n);
    const float squares = lanes.Sum(dim, [=](int32_t c) { return x[c] * x[c]; });
    const float dot = lanes.Sum(dim, [=](int32_t c) { return x[c] * g[c]; });
    const float q = std::max(squares * k, +kLeastMeanSquare);
    const float scale = 1 / std::sqrt(q);
    const float log_deriv = out_deriv.cols() > dim ? g[dim] : 0;
    const float along_x = k / q * (log_deriv - (q > kLeastMeanSquare ? dot * scale : 0));
    lanes.ForEach(dim, [=](int32_t c) { in_deriv(f, n, c) = scale * g[c] + along_x * x[c]; });
  });
}

}  // namespace doppio::DOPPIO_BACKEND

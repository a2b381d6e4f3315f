#include "cudamatrix/activations.h"

#include <cmath>

#include "cudamatrix/launchers.h"

namespace doppio {
namespace {

constexpr float kLeastMeanSquare = 0x1p-66F;

}  // namespace

void AddSlopeSums(Activation activation, ConstCuSubMatrix out, RowMask mask, CuSums sums) {
  const auto add = [&](auto slope) {
    ReduceColumns(out.shape(), mask, sums, [=](int32_t f, int32_t n, int32_t c) { return slope(out(f, n, c)); });
  };
  if (activation == Activation::kRectifier) add([](float y) { return y > 0 ? 1.0F : 0.0F; });
  if (activation == Activation::kSigmoid) add([](float y) { return y * (1 - y); });
  if (activation == Activation::kTanh) add([](float y) { return 1 - y * y; });
}

void ChooseRepairs(ConstCuSums slope_sums, RepairRule rule, CuSubVector repair, CuSums num_repaired) {
  const int64_t blocks = std::ssize(slope_sums) / rule.block_dim;
  MapItems(std::ssize(repair), blocks, [=](int64_t col) {
    double sum = 0;
    for (int64_t block = 0; block < blocks; ++block) sum += slope_sums[block * rule.block_dim + col % rule.block_dim];
    const double mean = sum / static_cast<double>(blocks);
    repair[col] = (mean <= rule.lower ? rule.strength : 0) - (mean > rule.upper ? rule.strength : 0);
  });
  ReduceColumns({1, rule.block_dim, 1}, {}, num_repaired,
                [=](int32_t, int32_t col, int32_t) { return repair[col] != 0 ? 1.0F : 0.0F; });
}

void NormalizeRows(ConstCuSubMatrix in, float target_rms, CuSubMatrix out) {
  const int32_t dim = in.cols();
  const float to_mean_square = 1 / (static_cast<float>(dim) * target_rms * target_rms);
  const auto square = [=](int32_t f, int32_t n, int32_t c) { return in(f, n, c) * in(f, n, c); };
  ReduceRowsThenMap(in.shape(), square, [=](int32_t f, int32_t n, int32_t c, float sum) {
    out(f, n, c) = in(f, n, c) * (1 / std::sqrt(std::max(sum * to_mean_square, kLeastMeanSquare)));
  });
  if (out.cols() == dim) return;
  ReduceRowsThenMap(in.shape(), square, [=](int32_t f, int32_t n, int32_t c, float sum) {
    if (c == 0) out(f, n, dim) = std::log(std::max(sum * to_mean_square, kLeastMeanSquare)) / 2 + std::log(target_rms);
  });
}

void NormalizeRowsBackprop(ConstCuSubMatrix in, float target_rms, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv) {
  // With q = k |x|^2 and y = x / sqrt(q):  dx = g / sqrt(q) + (k / q) (g_log - g.y) x.
  const int32_t dim = in.cols();
  const float k = 1 / (static_cast<float>(dim) * target_rms * target_rms);
  MapRows(in.shape(), [=](int32_t f, int32_t n) {
    const float* x = in.Row(f, n);
    const float* g = out_deriv.Row(f, n);
    float squares = 0;
    float dot = 0;
#pragma omp simd reduction(+ : squares, dot)
    for (int32_t c = 0; c < dim; ++c) {
      squares += x[c] * x[c];
      dot += x[c] * g[c];
    }
    const float q = std::max(squares * k, kLeastMeanSquare);
    const float scale = 1 / std::sqrt(q);
    const float log_deriv = out_deriv.cols() > dim ? g[dim] : 0;
    const float along_x = k / q * (log_deriv - (q > kLeastMeanSquare ? dot * scale : 0));
#pragma omp simd
    for (int32_t c = 0; c < dim; ++c) in_deriv(f, n, c) = scale * g[c] + along_x * x[c];
  });
}

}  // namespace doppio

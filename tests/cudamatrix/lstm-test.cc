// The LSTM kernels against a slow twin in double precision.

#include "cudamatrix/lstm.h"

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/every-target.h"
#include "nnet3/component/values.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

constexpr int32_t kCells = 37;
constexpr int32_t kRows = 6;

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

struct SlowLstm {
  Matrix in;
  Matrix w = GaussianMatrix(3, kCells, 2);
  Matrix repair = GaussianMatrix(5, kCells, 3);
  Matrix out_deriv = GaussianMatrix(kRows, 2 * kCells, 4);

  DoubleMatrix out{kRows, 2 * kCells};
  DoubleMatrix in_deriv{kRows, in.cols()};
  DoubleMatrix gradient{3, kCells};
  DoubleMatrix values{5, kCells};
  DoubleMatrix slopes{5, kCells};

  void Cell(int32_t r, int32_t j, bool counted) {
    const auto x = [&](int32_t block) { return double{in(r, block * kCells + j)}; };
    const auto m = [&](int32_t k) { return in.cols() > 5 * kCells ? in(r, 5 * kCells + k) : 1.0; };
    const double i = Sigmoid(x(0) + w(0, j) * x(4));
    const double f = Sigmoid(x(1) + w(1, j) * x(4));
    const double u = std::tanh(x(2));
    const double c = m(1) * f * x(4) + m(0) * i * u;
    const double o = Sigmoid(x(3) + w(2, j) * c);
    const double v = std::tanh(c);
    out(r, j) = c;
    out(r, kCells + j) = m(2) * o * v;

    const std::array value{i, f, u, o, v};
    const std::array slope{i * (1 - i), f * (1 - f), 1 - u * u, o * (1 - o), 1 - v * v};
    const double g = m(2) * out_deriv(r, kCells + j);
    const double d_o = slope[3] * g * v - repair(3, j) * (2 * o - 1);
    const double dc = out_deriv(r, j) + slope[4] * g * o - repair(4, j) * v + w(2, j) * d_o;
    const double di = slope[0] * dc * m(0) * u - repair(0, j) * (2 * i - 1);
    const double df = slope[1] * dc * m(1) * x(4) - repair(1, j) * (2 * f - 1);
    const std::array dx{di, df, slope[2] * dc * m(0) * i - repair(2, j) * u, d_o,
                        dc * m(1) * f + w(0, j) * di + w(1, j) * df};
    for (int32_t k = 0; k < 5; ++k) in_deriv(r, k * kCells + j) = dx[k];
    if (!counted) return;
    for (int32_t k = 0; k < 3; ++k) gradient(k, j) += k < 2 ? dx[k] * x(4) : d_o * c;
    for (int32_t k = 0; k < 5; ++k) {
      values(k, j) += value[k];
      slopes(k, j) += slope[k];
    }
  }
};

void CompareWithTwin(int32_t masks) {
  const std::vector<uint8_t> valid{1, 1, 1, 0, 1, 0};
  SlowLstm slow{GaussianMatrix(kRows, 5 * kCells + masks, 1)};
  for (int32_t k = 0; k < 4; ++k) slow.in(0, k * kCells + k) = k % 2 == 0 ? 300 : -300;
  for (int32_t r = 0; r < kRows; ++r) {
    for (int32_t j = 0; j < kCells; ++j) slow.Cell(r, j, valid[r] != 0);
  }
  const auto vector = [](const Matrix& m) { return CuVector(nnet3::Converted<float>(m.values())); };
  const CuMatrix in(slow.in, 2);
  const CuMatrix out_deriv(slow.out_deriv, 2);
  const CuVector w = vector(slow.w);
  const CuVector repair = vector(slow.repair);
  CuMatrix out(out_deriv.shape());
  CuMatrix in_deriv = in;
  Arena arena;
  const LstmSums sums{arena.Array<double>(slow.gradient.values().size()), arena.Array<double>(repair.size()),
                      arena.Array<double>(repair.size())};
  LstmForward(in.View(), w.View(), out.View());
  LstmBackprop(in.View(), w.View(), repair.View(), out_deriv.View(), in_deriv.View());
  AddLstmSums(in.View(), w.View(), repair.View(), out_deriv.View(), {arena.Keep(valid).data(), 2, 2}, sums);
  EXPECT_LT(RelativeError(Download(out.View()), slow.out), 1e-6);
  EXPECT_LT(RelativeError(Download(in_deriv.View()), slow.in_deriv), 1e-6);
  EXPECT_LT(RelativeError(Download(sums.gradient), slow.gradient.values()), 1e-6);
  EXPECT_LT(RelativeError(Download(sums.values), slow.values.values()), 1e-6);
  EXPECT_LT(RelativeError(Download(sums.slopes), slow.slopes.values()), 1e-6);
}

TEST(LstmKernels, MatchTheSlowTwinOnEveryTarget) {
  OnEveryTarget([] {
    for (const int32_t masks : {0, kLstmMasks}) CompareWithTwin(masks);
  });
}

}  // namespace
}  // namespace doppio::testing

// The int8 product, on both engines, against exact sums.

#include <cmath>

#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/quantization.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/every-target.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

// The input is one sequence, in two pieces.
Matrix InInt8(const Matrix& x, const Matrix& w, cpu::Int8Engine engine) {
  const CuMatrix in(x, 1);
  const int32_t cut = x.cols() / 3;
  const std::array pieces{in.View().Cols(0, cut), in.View().Cols(cut, x.cols() - cut)};
  const CuMatrix weights(w);
  const CuVector bias(Vector(w.rows(), 0.5F));
  CuMatrix out(Shape{x.rows(), 1, w.rows()});
  cpu::Int8Product({pieces, weights.View(), Transpose::kYes, bias.View(), false, out.View()}, engine,
                   [](int, cpu::RowRange) {});
  return Download(out.View());
}

DoubleMatrix Exactly(const Matrix& x, const Matrix& w) {
  DoubleMatrix out(x.rows(), w.rows());
  for (int32_t r = 0; r < x.rows(); ++r) {
    for (int32_t o = 0; o < w.rows(); ++o) {
      out(r, o) = 0.5;
      for (int32_t c = 0; c < x.cols(); ++c) out(r, o) += double{x(r, c)} * w(o, c);
    }
  }
  return out;
}

std::vector<cpu::Int8Engine> Int8Engines() {
  std::vector engines{cpu::Int8Engine::kLibrary};
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) engines.push_back(cpu::Int8Engine::kTiles);
  return engines;
}

TEST(CpuInt8, IsCloseInEveryRowAndOutputWhateverTheirScales) {
  for (const auto& [rows, depth, outputs] : {std::array{1, 16, 16}, {7, 150, 41}, {131, 333, 50}}) {
    Matrix x = GaussianMatrix(rows, depth, 1);
    Matrix w = GaussianMatrix(outputs, depth, 2);
    const DoubleMatrix expected = Exactly(x, w);
    const auto scale = [](int32_t i) { return std::ldexp(1.0F, i % 9); };
    for (Matrix* matrix : {&x, &w}) {
      for (int32_t r = 0; r < matrix->rows(); ++r) {
        for (float& value : matrix->Row(r)) value *= scale(r);
      }
    }
    const std::vector engines = Int8Engines();
    OnEveryTarget([&] {
      Matrix ours = InInt8(x, w, engines.front());
      EXPECT_EQ(InInt8(x, w, engines.back()), ours);
      for (int32_t r = 0; r < ours.rows(); ++r) {
        for (int32_t o = 0; o < ours.cols(); ++o) ours(r, o) = (ours(r, o) - 0.5F) / scale(r) / scale(o) + 0.5F;
      }
      EXPECT_LT(RelativeError(ours, expected), 0.02);
      EXPECT_GT(RelativeError(ours, expected), 1e-3);
    });
  }
}

// Weights of one sign and size, on inputs at the top of their range, make the largest sums that there can be.
TEST(CpuInt8, CannotSaturate) {
  constexpr int32_t kDepth = 96;
  Matrix x(4, kDepth, Vector(size_t{4} * kDepth, 3));
  for (int32_t r = 0; r < x.rows(); ++r) x(r, r) = 0;
  Matrix w(16, kDepth);
  for (int32_t o = 0; o < w.rows(); ++o) {
    for (int32_t c = 0; c < kDepth; ++c) w(o, c) = (o % 2 == 0 ? 1.0F : -1.0F) * (c % (o / 2 + 1) == 0 ? 1.0F : 0.0F);
  }
  for (const cpu::Int8Engine engine : Int8Engines())
    EXPECT_LT(RelativeError(InInt8(x, w, engine), Exactly(x, w)), 0.02);

  const CuMatrix weights(GaussianMatrix(200, kDepth, 5));
  std::vector<int8_t> levels(weights.shape().size());
  Vector scales(400);
  cpu::QuantizeWeights(weights.View(), kDepth, levels.data(), scales.data(), &scales[200]);
  int largest = 0;
  for (size_t k = 0; k < levels.size(); k += k % 4 == 0 ? 2 : 6) {
    for (const int sign : {1, -1}) {
      int sum = 0;
      for (const size_t i : {0, 1, 4, 5}) sum += std::max(sign * levels[k + i], 0);
      largest = std::max(largest, sum);
    }
  }
  EXPECT_THAT(largest, ::testing::AllOf(::testing::Ge(126), ::testing::Le(128)));
}

TEST(CpuInt8, TakesConstantRowsAndZeroWeightsAndKeepsNan) {
  Matrix x = GaussianMatrix(5, 48, 1);
  std::fill_n(x.Row(0).begin(), x.cols(), 0.0F);
  std::fill_n(x.Row(1).begin(), x.cols(), 2.0F);
  x(2, 20) = NAN;
  x(3, 47) = INFINITY;
  Matrix w(16, 48, Vector(size_t{16} * 48, 1));
  std::fill_n(w.Row(1).begin(), w.cols(), 0.0F);
  w(2, 3) = NAN;
  for (const cpu::Int8Engine engine : Int8Engines()) {
    const Matrix out = InInt8(x, w, engine);
    EXPECT_EQ(out(0, 0), 0.5F);
    EXPECT_NEAR(out(1, 0), 96.5, 2);
    EXPECT_TRUE(std::isnan(out(2, 0)));
    EXPECT_TRUE(std::isnan(out(3, 0)));
    EXPECT_EQ(out(4, 1), 0.5F);
    EXPECT_TRUE(std::isnan(out(4, 2)));
  }
}

}  // namespace
}  // namespace doppio::testing

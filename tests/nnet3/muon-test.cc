// Muon against its definition, on matrices whose singular vectors are known.

#include "train/muon.h"

#include <numbers>

#include "cudamatrix/cu-matrix.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

// The rows of the DCT are orthonormal.
double Cosine(int32_t k, int32_t i, int32_t size) {
  return std::sqrt((k == 0 ? 1.0 : 2.0) / size) * std::cos(std::numbers::pi * k * (i + 0.5) / size);
}

Matrix WithSingularValues(int32_t rows, int32_t cols, const DoubleVector& values) {
  Matrix matrix(rows, cols);
  for (int32_t r = 0; r < rows; ++r) {
    for (int32_t c = 0; c < cols; ++c) {
      double sum = 0;
      for (int32_t k = 0; k < std::ssize(values); ++k) sum += values[k] * Cosine(k, r, rows) * Cosine(k + 1, c, cols);
      matrix(r, c) = static_cast<float>(sum);
    }
  }
  return matrix;
}

// What the iteration does to each singular value, once their norm is 1.
DoubleVector Flattened(DoubleVector values, double scale) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  for (double& x : values) {
    x /= std::sqrt(squares);
    for (int step = 0; step < 5; ++step) x = 3.4445 * x - 4.775 * std::pow(x, 3) + 2.0315 * std::pow(x, 5);
    x *= scale;
  }
  return values;
}

Vector StepFor(train::Muon& muon, const Matrix& weights, const Vector& bias) {
  Vector gradient(weights.values().begin(), weights.values().end());
  gradient.insert(gradient.end(), bias.begin(), bias.end());
  CuVector on_device(gradient);
  Arena scratch;
  muon.MakeStep(0.02F, on_device.View(), scratch);
  return Download(on_device.View());
}

TEST(Muon, StepsAboutEquallyFarAlongEverySingularDirection) {
  const DoubleVector first{500, 90, 30, 8, 3, 2};
  const DoubleVector second{-100, 5, -60, 100, 3, 9};
  EXPECT_THAT(Flattened(first, 1), ::testing::Each(::testing::DoubleNear(0.945, 0.265)));
  for (const auto& [rows, cols] : {std::pair{8, 20}, std::pair{36, 9}}) {
    const size_t size = size_t{1} * rows * cols;
    const double length = rows > cols ? 0.04 : 0.02;
    train::Muon muon({1, rows, cols}, size + rows);
    Vector step = StepFor(muon, WithSingularValues(rows, cols, first), Vector(rows, -7));
    EXPECT_LT(
        RelativeError(std::span(step).first(size), WithSingularValues(rows, cols, Flattened(first, length)).values()),
        1e-3);
    EXPECT_LT(RelativeError(std::span(step).last(rows), Vector(rows, -0.02F)), 1e-5);

    DoubleVector mixed;
    for (size_t k = 0; k < first.size(); ++k) mixed.push_back(1.9 * second[k] + 0.81 * first[k]);
    step = StepFor(muon, WithSingularValues(rows, cols, second), Vector(rows, 2));
    EXPECT_LT(
        RelativeError(std::span(step).first(size), WithSingularValues(rows, cols, Flattened(mixed, length)).values()),
        1e-3);
    EXPECT_LT(RelativeError(std::span(step).last(rows), Vector(rows, -0.02F)), 1e-5);
  }
}

TEST(Muon, KeepsZerosAndDoesNotHideInfinity) {
  train::Muon muon({1, 3, 4}, 12);
  Matrix gradient(3, 4);
  EXPECT_THAT(StepFor(muon, gradient, {}), ::testing::Each(0.0F));
  gradient(1, 1) = INFINITY;
  EXPECT_THAT(StepFor(muon, gradient, {}), ::testing::Each(::testing::IsNan()));
  muon.Forget();
  EXPECT_THAT(StepFor(muon, Matrix(3, 4), {}), ::testing::Each(0.0F));
}

TEST(Muon, LeavesOutTheOutputLayer) {
  const Nnet nnet = NnetFromConfigText(TdnnfShape{.strides = {1}}.Config());
  const std::vector<Shape> shapes = train::ShapesForMuon(nnet);
  std::map<std::string, int64_t> sizes;
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (shapes[i].size() > 0) sizes[nnet.ComponentName(i)] = shapes[i].size();
  }
  const std::map<std::string, int64_t> expected{
      {"first", 64 * 60}, {"f0.linear", 16 * 128}, {"f0.affine", 64 * 32}, {"prefinal", 32 * 64}};
  EXPECT_EQ(sizes, expected);
}

}  // namespace
}  // namespace doppio::testing

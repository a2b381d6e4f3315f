// What only the CPU's products have: kept weights and the bf16 engines.

#include <bit>
#include <cmath>

#include "cudamatrix/cpu/engines.h"
#include "cudamatrix/cpu/row-passes.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/every-target.h"
#include "cudamatrix/host/packed-weights.h"
#include "cudamatrix/precision.h"
#include "nnet3/component/values.h"
#include "support/context.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

TEST(CpuPackedWeights, AreKeptOnlyInScopeAndUntilTheyExpire) {
  CuMatrix weights(GaussianMatrix(40, 30, 1));
  const CuMatrix in(GaussianMatrix(16, 30, 2));
  const auto product = [&] {
    const ConstCuSubMatrix piece = in.View();
    CuMatrix out(16, 40);
    AffineForward({&piece, 1}, weights.View(), {}, out.View());
    return Download(out.View());
  };
  cudamatrix::PackedWeights kept;
  const auto kept_product = [&] {
    const cudamatrix::PackedWeights::Scope scope(kept, {{weights.View().data(), size_t{40} * 30}});
    return product();
  };
  if (!cpu::HaveTiles()) GTEST_SKIP() << "this processor's products pack nothing";
  const Matrix before = product();
  EXPECT_EQ(kept_product(), before);
  AddConstant(1, weights.View());
  EXPECT_NE(product(), before);
  EXPECT_EQ(kept_product(), before);
  kept.Expire();
  EXPECT_EQ(kept_product(), product());
}

// To 8 significant bits, by arithmetic.
double Rounded(float value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(fraction * 256), exponent - 8);
}

TEST(CpuBf16, RoundsTiesToEvenAndKeepsNan) {
  const Vector values{1 + 0x1p-8F, 1 + 0x3p-8F, -1.2345F, INFINITY, std::bit_cast<float>(0x7FFFFFFFU)};
  Vector many;
  for (int i = 0; i < 9; ++i) many.insert(many.end(), values.begin(), values.end());
  OnEveryTarget([&] {
    const ConstCuSubMatrix row = AsRow(ConstCuSubVector(many));
    std::vector<uint16_t> halves(many.size());
    cpu::LoadRowsAsBf16(row, {row.shape(), 0, 1}, halves.data(), 0);
    Vector rounded(many.size());
    cpu::Widen(halves.data(), rounded);
    for (size_t i = 0; i < many.size(); ++i) {
      EXPECT_TRUE(std::isnan(many[i]) ? std::isnan(rounded[i]) : rounded[i] == Rounded(many[i])) << i;
    }
  });
}

using Multiply = void (*)(const cpu::ProductJob&, cpu::RowsDone);
using Accumulate = void (*)(const cpu::GradientJob&, cpu::RowsDone);

// Two offsets of a subsampled input, against sums of rounded operands in double precision.
void ExpectBf16Results(Multiply multiply, Accumulate accumulate, Shape shape, int32_t outputs) {
  const auto rows = static_cast<int32_t>(shape.rows());
  CuMatrix storage(GaussianMatrix(2 * rows, shape.cols, 1), shape.sequences);
  const std::vector<ConstCuSubMatrix> pieces{storage.View().Frames(0, shape.frames, 2),
                                             storage.View().Frames(1, shape.frames, 2)};
  const std::array x{Download(pieces[0]), Download(pieces[1])};
  const Matrix w = GaussianMatrix(outputs, 2 * shape.cols, 2);
  const Matrix e = GaussianMatrix(rows, outputs, 3);
  const Vector bias(outputs, 0.123F);
  DoubleMatrix forward(rows, outputs, DoubleVector(static_cast<size_t>(rows) * outputs, bias[0]));
  DoubleMatrix backward(rows, shape.cols, nnet3::Converted<double>(x[0].values()));
  DoubleMatrix gradient(outputs, 2 * shape.cols, nnet3::Converted<double>(w.values()));
  for (int32_t r = 0; r < rows; ++r) {
    for (int32_t o = 0; o < outputs; ++o) {
      for (int32_t c = 0; c < 2 * shape.cols; ++c) {
        const double input = Rounded(x[c / shape.cols](r, c % shape.cols));
        forward(r, o) += input * Rounded(w(o, c));
        gradient(o, c) += input * Rounded(e(r, o));
        if (c < shape.cols) backward(r, c) += Rounded(e(r, o)) * Rounded(w(o, c));
      }
    }
  }

  const auto nothing = [](int, cpu::RowRange) {};
  CuMatrix weights(w);
  CuMatrix out(e, shape.sequences);
  const ConstCuSubMatrix out_deriv = out.View();
  CuMatrix sum(w);
  accumulate({out_deriv, pieces, sum.View()}, nothing);
  EXPECT_LT(RelativeError(Download(sum.View()), gradient), 2e-6);
  CuMatrix in_deriv(x[0], shape.sequences);
  multiply({{&out_deriv, 1}, weights.View().Cols(0, shape.cols), Transpose::kNo, {}, true, in_deriv.View()}, nothing);
  EXPECT_LT(RelativeError(Download(in_deriv.View()), backward), 2e-6);
  multiply({pieces, weights.View(), Transpose::kYes, CuVector(bias).View(), false, out.View()}, nothing);
  EXPECT_LT(RelativeError(Download(out.View()), forward), 2e-6);
}

void ExpectBf16Results(Multiply multiply, Accumulate accumulate) {
  for (const int count : {1, 3}) {
    const ScopedThreads threads(count);
    ExpectBf16Results(multiply, accumulate, {5, 3, 7}, 21);
    ExpectBf16Results(multiply, accumulate, {71, 9, 33}, 70);
    EXPECT_EQ(NumThreads(), count);
  }
}

TEST(CpuBf16, OneDnnMultipliesRoundedOperands) {
  if (cpu::FindBf16Support() == cpu::Bf16Support::kNone) GTEST_SKIP() << "it needs AVX-512";
  constexpr cpu::Matmul::Operands kNative = cpu::Matmul::Operands::kBf16;
  ExpectBf16Results([](const cpu::ProductJob& job, cpu::RowsDone done) { cpu::Bf16Product(job, kNative, done); },
                    [](const cpu::GradientJob& job, cpu::RowsDone done) { cpu::Bf16Gradient(job, kNative, done); });
}

TEST(CpuBf16, TheEmulationDoesTheSame) {
  TestContext().precision = Precision::kBf16Emulated;
  ExpectBf16Results(
      [](const cpu::ProductJob& job, cpu::RowsDone) {
        job.add ? AffineBackward(job.in[0], job.weights, true, job.out)
                : AffineForward(job.in, job.weights, job.bias, job.out);
      },
      [](const cpu::GradientJob& job, cpu::RowsDone) { AddAffineGradient(job.out_deriv, job.in, job.gradient); });
  TestContext().precision = Precision::kFp32;
}

// The values of a matrix, stored in bf16.
class Halved {
 public:
  explicit Halved(ConstCuSubMatrix values) : shape_(values.shape()), storage_(shape_.size() / 2) {
    CopyScaled(1, values, View());
  }

  CuSubMatrix View() {
    return {storage_.View().data(), shape_, int64_t{shape_.sequences} * shape_.cols / 2, shape_.cols / 2,
            ElementType::kBf16};
  }

  CuMatrix Widened() {
    CuMatrix values(shape_);
    CopyScaled(1, View(), values.View());
    return values;
  }

 private:
  Shape shape_;
  CuVector storage_;
};

// Some blocks of rows are multiplied where they lie, and the last is gathered.
TEST(CpuBf16, StoredOperandsGiveTheBitsOfRoundedOnes) {
  for (const Precision precision : {Precision::kBf16Emulated, Precision::kBf16}) {
    if (!HasPrecision(precision)) continue;
    TestContext().precision = precision;
    const CuMatrix weights(GaussianMatrix(22, 34, 1));
    Halved in(CuMatrix(GaussianMatrix(600, 34, 2), 3).View());
    Halved deriv(CuMatrix(GaussianMatrix(600, 22, 3), 3).View());
    const auto results = [&](ConstCuSubMatrix x, ConstCuSubMatrix e, CuSubMatrix out) {
      CuMatrix gradient(weights.shape());
      CuArray<double> sums(size_t{22});
      AddAffineGradient(e, {&x, 1}, gradient.View(), sums.View());
      AffineForward({&x, 1}, weights.View(), {}, out);
      return std::pair(Download(gradient.View()), Download(sums.View()));
    };
    CuMatrix plain(Shape{200, 3, 22});
    Halved stored(plain.View());
    EXPECT_EQ(results(in.View(), deriv.View(), stored.View()),
              results(in.Widened().View(), deriv.Widened().View(), plain.View()));
    EXPECT_EQ(Download(stored.Widened().View()), Download(Halved(plain.View()).Widened().View()));
  }
  TestContext().precision = Precision::kFp32;
}

TEST(CpuBf16, IsChosenOnlyWithHardwareSupport) {
  TestContext().precision = Precision::kBf16;
  EXPECT_EQ(ActivePrecision() == Precision::kBf16, cpu::FindBf16Support() == cpu::Bf16Support::kNative);
  TestContext().precision = Precision::kFp32;
}

}  // namespace
}  // namespace doppio::testing

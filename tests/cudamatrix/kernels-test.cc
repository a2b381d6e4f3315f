// Each hand-vectorized kernel against a slow twin in double precision, on every target that this processor has, on
// one and three threads, and through views with gaps.

#include <functional>

#include "cudamatrix/activations.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/device.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/every-target.h"
#include "cudamatrix/norm-block.h"
#include "cudamatrix/products.h"
#include "nnet3/component/values.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

// Random values, seen through every second frame and the inner columns.
class Gapped {
 public:
  Gapped(Shape shape, int64_t seed)
      : shape_(shape),
        storage_(GaussianMatrix(2 * shape.frames * shape.sequences, shape.cols + 3, seed), shape.sequences) {}

  CuSubMatrix View() { return storage_.View().Frames(1, shape_.frames, 2).Cols(1, shape_.cols); }
  Matrix Host() { return Download(View()); }

  // What lies outside the view.
  Matrix Surroundings() const {
    Gapped copy = *this;
    Fill(0, copy.View());
    return Download(copy.storage_.View());
  }

 private:
  Shape shape_;
  CuMatrix storage_;
};

DoubleMatrix Twin(int64_t rows, int32_t cols, const std::function<double(int32_t, int32_t)>& value) {
  DoubleMatrix result(static_cast<int32_t>(rows), cols);
  for (int32_t r = 0; r < rows; ++r) {
    for (int32_t c = 0; c < cols; ++c) result(r, c) = value(r, c);
  }
  return result;
}

double SumOver(int64_t count, const std::function<double(int32_t)>& term) {
  double sum = 0;
  for (int32_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

struct ProductSizes {
  int32_t frames, sequences, in, pieces, out;
};

class Products : public ::testing::TestWithParam<ProductSizes> {};

TEST_P(Products, MatchTheirTwins) {
  const ProductSizes s = GetParam();
  const int32_t rows = s.frames * s.sequences;
  const int32_t depth = s.in * s.pieces;
  Gapped input({s.frames + s.pieces, s.sequences, s.in}, 1);
  std::vector<ConstCuSubMatrix> pieces(s.pieces);
  for (int32_t k = 0; k < s.pieces; ++k) pieces[k] = input.View().Frames(k, s.frames);
  const Matrix all = input.Host();
  const auto x = [&](int32_t r, int32_t c) -> double { return all(r + c / s.in * s.sequences, c % s.in); };
  Gapped weights({1, s.out, depth}, 2);
  Gapped out_deriv({s.frames, s.sequences, s.out}, 3);
  const Matrix w = weights.Host();
  const Matrix e = out_deriv.Host();
  const Matrix b = GaussianMatrix(1, s.out, 4);
  const Matrix old_deriv = Gapped({s.frames, s.sequences, s.in}, 6).Host();
  const Matrix old_gradient = Gapped({1, s.out, depth}, 7).Host();

  const auto forward = Twin(
      rows, s.out, [&](int r, int o) { return b(0, o) + SumOver(depth, [&](int c) { return x(r, c) * w(o, c); }); });
  const auto backward =
      Twin(rows, s.in, [&](int r, int c) { return SumOver(s.out, [&](int o) { return e(r, o) * w(o, c); }); });
  const auto added = Twin(rows, s.in, [&](int r, int c) { return backward(r, c) + old_deriv(r, c); });
  const auto gradient = Twin(s.out, depth, [&](int o, int c) {
    return old_gradient(o, c) + SumOver(rows, [&](int r) { return e(r, o) * x(r, c); });
  });

  const auto deriv_sums = Twin(1, s.out, [&](int, int o) { return 1 + SumOver(rows, [&](int r) { return e(r, o); }); });

  std::vector<uint8_t> valid(rows);
  for (int32_t r = 0; r < rows; ++r) valid[r] = r % 5 == 4 ? 0 : 1;
  const CuArray<uint8_t> device_valid(valid);
  const auto projected = Twin(rows, s.out, [&](int r, int o) { return valid[r] * forward(r, o); });
  const auto squares = Twin(1, s.out + 1, [&](int, int o) {
    if (o < s.out) return 1 + SumOver(rows, [&](int r) { return std::pow(projected(r, o), 2); });
    return 1 + SumOver(int64_t{rows} * depth,
                       [&](int i) { return valid[i / depth] * std::pow(x(i / depth, i % depth), 2); });
  });

  OnEveryTarget([&] {
    Gapped out({s.frames, s.sequences, s.out}, 5);
    const Matrix surroundings = out.Surroundings();
    Fill(NAN, out.View());
    AffineForward(pieces, weights.View(), CuVector(nnet3::Converted<float>(b.values())).View(), out.View());
    EXPECT_LT(RelativeError(out.Host(), forward), 2e-6);
    EXPECT_EQ(out.Surroundings(), surroundings);

    Gapped in_deriv({s.frames, s.sequences, s.in}, 6);
    AffineBackward(out_deriv.View(), weights.View().Cols(0, s.in), true, in_deriv.View());
    EXPECT_LT(RelativeError(in_deriv.Host(), added), 2e-6);
    Fill(NAN, in_deriv.View());
    AffineBackward(out_deriv.View(), weights.View().Cols(0, s.in), false, in_deriv.View());
    EXPECT_LT(RelativeError(in_deriv.Host(), backward), 2e-6);

    Gapped sum({1, s.out, depth}, 7);
    CuArray<double> sums(DoubleVector(s.out, 1));
    AddAffineGradient(out_deriv.View(), pieces, sum.View(), sums.View());
    EXPECT_LT(RelativeError(sum.Host(), gradient), 2e-6);
    EXPECT_LT(RelativeError(Download(sums.View()), deriv_sums.values()), 2e-6);

    CuArray<double> our_squares(DoubleVector(s.out + 1, 1));
    ProjectRows(pieces, {device_valid.View().data(), s.sequences, rows / 5}, weights.View(),
                CuVector(nnet3::Converted<float>(b.values())).View(), out.View(), our_squares.View());
    EXPECT_LT(RelativeError(out.Host(), projected), 2e-6);
    EXPECT_LT(RelativeError(Download(our_squares.View()), squares.values()), 2e-6);
  });
}

INSTANTIATE_TEST_SUITE_P(Shapes, Products,
                         ::testing::Values(ProductSizes{1, 1, 1, 1, 1}, ProductSizes{3, 2, 7, 2, 5},
                                           ProductSizes{13, 1, 50, 6, 20}, ProductSizes{5, 5, 401, 2, 17},
                                           ProductSizes{4, 4, 9, 2, 131}, ProductSizes{3, 5, 380, 1, 270},
                                           ProductSizes{101, 9, 33, 2, 24}, ProductSizes{7, 3, 390, 1, 650},
                                           ProductSizes{59, 5, 250, 2, 60}, ProductSizes{601, 8, 20, 1, 29}));

double ActivationTwin(Activation activation, const Matrix& x, int32_t r, int32_t c) {
  const double v = x(r, c);
  if (activation == Activation::kRectifier) return std::max(v, 0.0);
  if (activation == Activation::kSigmoid) return 1 / (1 + std::exp(-v));
  if (activation == Activation::kTanh) return std::tanh(v);
  const double log_softmax = v - std::log(SumOver(x.cols(), [&](int i) { return std::exp(double{x(r, i)}); }));
  return activation == Activation::kSoftmax ? std::exp(log_softmax) : log_softmax;
}

double BackpropTwin(Activation activation, const DoubleMatrix& y, const Matrix& g, double repair, int32_t r,
                    int32_t c) {
  const double v = y(r, c);
  if (activation == Activation::kRectifier) return (v > 0 ? g(r, c) : 0) + repair;
  if (activation == Activation::kSigmoid) return g(r, c) * v * (1 - v) + repair * (1 - 2 * v);
  if (activation == Activation::kTanh) return g(r, c) * (1 - v * v) - repair * v;
  if (activation == Activation::kSoftmax)
    return v * (g(r, c) - SumOver(y.cols(), [&](int i) { return y(r, i) * g(r, i); }));
  return g(r, c) - std::exp(v) * SumOver(y.cols(), [&](int i) { return g(r, i); });
}

TEST(Activations, AreAccurateInEveryElementFromTinyToLarge) {
  Vector inputs;
  for (int i = 0; i < 400; ++i)
    inputs.push_back((i % 2 == 0 ? 1e-7F : -1e-7F) * std::pow(1.052F, static_cast<float>(i)));
  const Matrix x(1, 400, inputs);
  for (const Activation activation : {Activation::kSigmoid, Activation::kTanh}) {
    OnEveryTarget([&] {
      CuMatrix out(x);
      Activate(activation, out.View(), out.View());
      const Matrix y = Download(out.View());
      for (int32_t c = 0; c < x.cols(); ++c)
        EXPECT_NEAR(y(0, c) / ActivationTwin(activation, x, 0, c), 1, 1e-6) << x(0, c);
    });
  }
}

TEST(Activations, MatchTheirTwinsAndKeepNan) {
  const Shape shape{3, 4, 37};
  for (const Activation activation : {Activation::kRectifier, Activation::kSigmoid, Activation::kTanh,
                                      Activation::kSoftmax, Activation::kLogSoftmax}) {
    SCOPED_TRACE(static_cast<int>(activation));
    Gapped in(shape, 1);
    Fill(200, in.View().Frames(0, 1).Cols(0, 1));
    Fill(-200, in.View().Frames(1, 1).Cols(1, 1));
    Gapped out_deriv(shape, 2);
    const Matrix x = in.Host();
    const Matrix g = out_deriv.Host();
    const auto y = Twin(shape.rows(), shape.cols, [&](int r, int c) { return ActivationTwin(activation, x, r, c); });
    const auto dx =
        Twin(shape.rows(), shape.cols, [&](int r, int c) { return BackpropTwin(activation, y, g, 0.25, r, c); });
    OnEveryTarget([&] {
      Gapped out(shape, 3);
      Activate(activation, in.View(), out.View());
      EXPECT_LT(RelativeError(out.Host(), y), 2e-6);
      ActivationBackprop(activation, out.View(), out_deriv.View(), CuVector(Vector(shape.cols, 0.25F)).View(),
                         out.View());
      EXPECT_LT(RelativeError(out.Host(), dx), 2e-6);
      Fill(NAN, out.View().Cols(2, 1));
      Activate(activation, out.View(), out.View());
      EXPECT_TRUE(std::isnan(out.Host()(0, 2)));
    });
  }
}

TEST(Elementwise, MatchesItsTwins) {
  const Shape shape{50, 9, 277};
  Gapped a(shape, 1);
  const Matrix x = a.Host();
  const Matrix y = Gapped(shape, 2).Host();
  const auto sum = Twin(shape.rows(), shape.cols, [&](int r, int c) { return y(r, c) - 0.5 * x(r, c); });
  const auto over_frames = Twin(shape.sequences, shape.cols, [&](int n, int c) {
    return SumOver(shape.frames, [&](int f) { return x(f * shape.sequences + n, c); });
  });
  const double squares = SumOver(shape.size(), [&](int i) { return std::pow(x.values()[i], 2); });
  OnEveryTarget([&] {
    Gapped b(shape, 2);
    AddScaled(-0.5F, a.View(), b.View());
    EXPECT_LT(RelativeError(b.Host(), sum), 1e-7);
    CuMatrix broadcast(shape.sequences, shape.cols);
    AddScaled(1, a.View(), broadcast.View().Frames(0, shape.frames, 0));
    EXPECT_LT(RelativeError(Download(broadcast.View()), over_frames), 1e-6);
    EXPECT_NEAR(SumSquares(a.View()) / squares, 1, 1e-6);
    CuVector flat(nnet3::Converted<float>(x.values()));
    Axpby(3, flat.View(), -1, flat.View());
    EXPECT_NEAR(Dot(flat.View(), flat.View()) / squares, 4, 4e-6);
  });
}

TEST(NormBlock, MatchesItsTwinWithEveryOptionalPart) {
  const Shape shape{40, 5, 419};
  const int64_t rows = shape.rows();
  std::vector<uint8_t> valid(rows, 1);
  valid[rows - 1] = valid[rows - 6] = 0;
  const CuArray<uint8_t> device_valid(valid);
  Gapped in(shape, 1);
  Gapped bypass(shape, 2);
  Gapped out_deriv(shape, 3);
  Gapped dropout({1, shape.sequences, shape.cols}, 4);
  CuMatrix columns(GaussianMatrix(5, shape.cols, 5));
  const auto column = [&](int32_t i) { return CuSubVector(columns.View().Row(0, i), shape.cols); };
  const NormBlock block{in.View(), {device_valid.View().data(), shape.sequences, 2}, true, dropout.View()};

  const Matrix x = in.Host();
  const Matrix skip = bypass.Host();
  const Matrix drop = dropout.Host();
  const Matrix deriv = out_deriv.Host();
  const Matrix k = Download(columns.View());
  const auto v = [&](int r, int c) -> double { return std::max(x(r, c), 0.0F); };
  const auto g = [&](int r, int c) -> double { return deriv(r, c) * drop(r % shape.sequences, c); };
  const auto dv = [&](int r, int c) { return k(1, c) * g(r, c) + k(2, c) * (v(r, c) - k(0, c)) + k(3, c); };
  const auto sums = Twin(6, shape.cols, [&](int which, int c) {
    return SumOver(rows, [&](int r) {
      const std::array<double, 6> terms{v(r, c),
                                        v(r, c) * v(r, c),
                                        v(r, c) > 0 ? 1.0 : 0.0,
                                        g(r, c),
                                        g(r, c) * (v(r, c) - k(0, c)),
                                        dv(r, c) * dv(r, c)};
      return valid[r] * terms[which];
    });
  });
  const auto y = Twin(rows, shape.cols, [&](int r, int c) {
    return ((v(r, c) - k(0, c)) * k(1, c) + k(2, c)) * drop(r % shape.sequences, c) + 0.5 * skip(r, c);
  });
  const auto dx =
      Twin(rows, shape.cols, [&](int r, int c) { return valid[r] * ((v(r, c) > 0 ? dv(r, c) : 0) + k(4, c)); });

  OnEveryTarget([&] {
    CuArray<double> ours(6 * static_cast<size_t>(shape.cols));
    const auto sum = [&](size_t i) { return ours.View().subspan(i * shape.cols, shape.cols); };
    CuMatrix out(shape);
    ComputeMoments(block, {sum(0), sum(1), sum(2)});
    ComputeNormDerivSums(block, column(0), out_deriv.View(), sum(3), sum(4));
    NormBackprop(block, {column(0), column(1), column(2), column(3), column(4)}, out_deriv.View(), out.View(), sum(5));
    EXPECT_LT(RelativeError(Download(out.View()), dx), 1e-6);
    for (int32_t i = 0; i < 6; ++i) EXPECT_LT(RelativeError(Download(sum(i)), sums.Row(i)), 2e-6) << i;
    ApplyNorm(block, {column(0), column(1), column(2)}, 0.5F, bypass.View(), out.View());
    EXPECT_LT(RelativeError(Download(out.View()), y), 1e-6);
  });
}

TEST(NormBlock, VarianceSurvivesALargeMean) {
  CuMatrix in(GaussianMatrix(2000, 1, 1));
  AddConstant(1e4F, in.View());
  CuArray<double> sums(3);
  ComputeMoments({in.View()}, {sums.View().subspan(0, 1), sums.View().subspan(1, 1), sums.View().subspan(2, 1)});
  const DoubleVector host = Download(sums.View());
  EXPECT_NEAR(host[1] / 2000 - std::pow(host[0] / 2000, 2), 1, 0.1);
}

}  // namespace
}  // namespace doppio::testing

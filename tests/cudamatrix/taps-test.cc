// Layers with two or three taps, at sizes where the CPU takes five products a group, against plain sums in double
// precision.

#include "cudamatrix/cpu/taps.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/every-target.h"
#include "cudamatrix/products.h"
#include "nnet3/component/values.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

struct TapSizes {
  int32_t frames, sequences, in, out, taps, apart;
};

class Convolutions : public ::testing::TestWithParam<TapSizes> {};

TEST_P(Convolutions, MatchPlainSumsInAllThreePasses) {
  const TapSizes s = GetParam();
  const int32_t rows = s.frames * s.sequences;
  const int32_t all_rows = rows + (s.taps - 1) * s.apart * s.sequences;
  const Matrix x = GaussianMatrix(all_rows, s.in, 1);
  const Matrix w = GaussianMatrix(s.out, s.taps * s.in, 2);
  const Matrix e = GaussianMatrix(rows, s.out, 3);
  const Matrix bias = GaussianMatrix(1, s.out, 4);
  DoubleMatrix forward(rows, s.out);
  DoubleMatrix backward(all_rows, s.in);
  DoubleMatrix gradient(s.out, w.cols(), nnet3::Converted<double>(w.values()));
  for (int32_t r = 0; r < rows; ++r) {
    for (int32_t o = 0; o < s.out; ++o) {
      forward(r, o) = bias(0, o);
      for (int32_t tap = 0; tap < s.taps; ++tap) {
        const int32_t from = r + tap * s.apart * s.sequences;
        const float* input = x.Row(from).data();
        const float* weights = &w.Row(o)[static_cast<size_t>(tap) * s.in];
        double* weight_derivs = &gradient(o, tap * s.in);
        double* derivs = backward.Row(from).data();
        double& sum = forward(r, o);
        const double deriv = e(r, o);
        for (int32_t c = 0; c < s.in; ++c) {
          sum += double{input[c]} * weights[c];
          derivs[c] += deriv * weights[c];
          weight_derivs[c] += deriv * input[c];
        }
      }
    }
  }

  const auto pieces_of = [&](auto all) {
    std::vector<decltype(all)> pieces(s.taps);
    for (int32_t tap = 0; tap < s.taps; ++tap) pieces[tap] = all.Frames(tap * s.apart, s.frames);
    return pieces;
  };
  const CuMatrix input(x, s.sequences);
  const CuMatrix weights(w);
  const CuMatrix out_deriv(e, s.sequences);
  ASSERT_TRUE(cpu::FindTaps(pieces_of(input.View()), s.out).has_value());
  OnEveryTarget([&] {
    CuMatrix out(Matrix(rows, s.out, Vector(e.values().size(), NAN)), s.sequences);
    AffineForward(pieces_of(input.View()), weights.View(), CuVector(nnet3::Converted<float>(bias.values())).View(),
                  out.View());
    EXPECT_LT(RelativeError(Download(out.View()), forward), 2e-6);

    CuMatrix sum = weights;
    AddAffineGradient(out_deriv.View(), pieces_of(input.View()), sum.View());
    EXPECT_LT(RelativeError(Download(sum.View()), gradient), 2e-6);

    for (const bool add : {false, true}) {
      CuMatrix in_deriv = input;
      SplicedBackward(out_deriv.View(), weights.View(), add, pieces_of(in_deriv.View()));
      DoubleMatrix expected = backward;
      for (size_t i = add ? 0 : static_cast<size_t>(rows) * s.in; i < x.values().size(); ++i)
        expected.values()[i] += x.values()[i];
      EXPECT_LT(RelativeError(Download(in_deriv.View()), expected), 2e-6) << add;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Shapes, Convolutions,
                         ::testing::Values(TapSizes{97, 1, 16, 16, 2, 1}, TapSizes{30, 7, 401, 23, 2, 1},
                                           TapSizes{23, 13, 19, 277, 2, 1}, TapSizes{211, 1, 40, 50, 3, 1},
                                           TapSizes{62, 3, 211, 33, 2, 3}, TapSizes{41, 5, 17, 150, 3, 3},
                                           TapSizes{19, 130, 48, 40, 2, 1}, TapSizes{1501, 3, 24, 37, 3, 2}));

TEST(CpuTaps, AreOnlyEvenlySpacedViewsOfOneMatrix) {
  const CuMatrix storage(Shape{300, 2, 64});
  const CuMatrix other(Shape{300, 2, 64});
  const ConstCuSubMatrix x = storage.View();
  const auto found = [](const std::vector<ConstCuSubMatrix>& pieces) { return cpu::FindTaps(pieces, 64).has_value(); };
  EXPECT_TRUE(found({x.Frames(0, 90, 3), x.Frames(3, 90, 3)}));
  EXPECT_FALSE(found({x.Frames(0, 90, 3), x.Frames(1, 90, 3)}));
  EXPECT_FALSE(found({x.Frames(1, 90), x.Frames(0, 90)}));
  EXPECT_FALSE(found({x.Frames(0, 90), x.Frames(0, 90)}));
  EXPECT_FALSE(found({x.Frames(0, 90), x.Frames(1, 90), x.Frames(3, 90)}));
  EXPECT_FALSE(found({x.Frames(0, 90), x.Frames(1, 90, 2)}));
  EXPECT_FALSE(found({x.Frames(0, 90).Cols(0, 32), x.Frames(1, 90).Cols(32, 32)}));
  EXPECT_FALSE(found({x.Frames(0, 90), other.View().Frames(1, 90)}));
  EXPECT_FALSE(found({x.Frames(0, 2), x.Frames(1, 2)}));  // Too few frames to gain.
}

TEST(CpuTaps, ReportEachRowOfTheirGroupsOnce) {
  const Shape shape{22, 5, 1};
  for (const cpu::Taps taps : {cpu::Taps{1, 1}, {2, 5}, {3, 15}}) {
    for (const int64_t step : {1, 4, 17, 1000}) {
      std::vector<int> visits(shape.rows());
      const int64_t groups = taps.GroupsIn(shape.rows());
      for (int64_t first = 0; first < groups; first += step) {
        taps.ForEachRange(shape, first, std::min(first + step, groups), [&](cpu::RowRange rows) {
          for (int64_t i = 0; i < rows.size(); ++i) ++visits.at(rows.first() + i);
        });
      }
      EXPECT_THAT(visits, ::testing::Each(1));
    }
  }
}

}  // namespace
}  // namespace doppio::testing

#include "feat/feature-extractor.h"

#include <numbers>
#include <numeric>

#include "feat/cmvn.h"
#include "feat/online-cmvn.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

using std::numbers::pi;

// The default MFCC of one frame, straight from the definitions, in double precision.
DoubleVector SlowMfcc(std::span<const float> samples, int fft_size) {
  const int size = static_cast<int>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / size;
  double energy = 0;
  DoubleVector frame(size);
  for (int i = 0; i < size; ++i) {
    energy += std::pow(samples[i] - mean, 2);
    frame[i] = (samples[i] - mean - 0.97 * (samples[std::max(i - 1, 0)] - mean)) *
               std::pow(0.5 - 0.5 * std::cos(2 * pi * i / (size - 1)), 0.85);
  }
  const auto mel = [](double hertz) { return 1127 * std::log(1 + hertz / 700); };
  DoubleVector bins(23);
  for (int k = 0; k < fft_size / 2; ++k) {
    std::complex<double> sum;
    for (int i = 0; i < size; ++i) sum += frame[i] * std::polar(1.0, -2 * pi * i * k / fft_size);
    const double position = 24 * (mel(16000.0 * k / fft_size) - mel(20)) / (mel(8000) - mel(20));
    for (int b = 0; b < 23; ++b) bins[b] += std::norm(sum) * std::max(0.0, 1 - std::abs(position - b - 1));
  }
  DoubleVector cepstra(13);
  for (int j = 1; j < 13; ++j) {
    for (int b = 0; b < 23; ++b) cepstra[j] += std::log(bins[b]) * std::cos(pi * j * (b + 0.5) / 23);
    cepstra[j] *= std::sqrt(2.0 / 23) * (1 + 11 * std::sin(pi * j / 22));
  }
  cepstra[0] = std::log(energy);
  return cepstra;
}

TEST(FeatureExtractor, AgreesWithTheDefinitionForEveryRadix) {
  const Vector samples = SpeechLikeSamples(3300, 1);
  for (const auto& [size, fft_size] : {std::pair{400, 512}, {201, 256}, {400, 400}, {462, 462}, {202, 202}}) {
    feat::FeatureOptions options(feat::FeatureType::kMfcc);
    options.frame = {
        .frame_length = static_cast<float>(size) / 16, .dither = 0, .round_to_power_of_two = size != fft_size};
    const Matrix features = feat::FeatureExtractor(options).Compute(samples, {});
    ASSERT_EQ(features.rows(), 1 + (3300 - size) / 160);
    for (const int frame : {0, 5, features.rows() - 1}) {
      EXPECT_LT(RelativeError(features.Row(frame), SlowMfcc(std::span(samples).subspan(160 * frame, size), fft_size)),
                1e-4)
          << size << " " << frame;
    }
  }
}

TEST(FeatureExtractor, DitherIsRepeatableAndHasItsVariance) {
  feat::FeatureOptions options(feat::FeatureType::kMfcc);
  options.frame.dither = 2;
  const feat::FeatureExtractor extractor(options);
  const Vector silence(32000);
  const Matrix features = extractor.Compute(silence, RandomStream(1));
  EXPECT_EQ(features, extractor.Compute(silence, RandomStream(1)));
  EXPECT_NE(features, extractor.Compute(silence, RandomStream(2)));
  EXPECT_NE(features(0, 0), features(16, 0));
  double energy = 0;
  for (int32_t row = 0; row < features.rows(); ++row) energy += std::exp(features(row, 0));
  EXPECT_NEAR(energy / features.rows() / 399, 4, 0.08);
}

TEST(Cmvn, NormalizesAndReverses) {
  const Matrix original(3, 2, {1, 10, 2, 20, 6, 60});
  DoubleMatrix stats;
  feat::AccumulateCmvnStats(original, {}, stats);
  EXPECT_EQ(stats, DoubleMatrix(2, 3, {9, 90, 3, 41, 4100, 0}));
  Matrix features = original;
  feat::ApplyCmvnStats({.norm_vars = true, .skip_dims = "1"}, stats, features);
  const double deviation = std::sqrt(14.0 / 3);
  EXPECT_LT(RelativeError(features, DoubleMatrix(3, 2, {-2 / deviation, 10, -1 / deviation, 20, 3 / deviation, 60})),
            1e-7);
  feat::ApplyCmvnStats({.norm_vars = true, .reverse = true, .skip_dims = "1"}, stats, features);
  EXPECT_LT(RelativeError(features, original), 1e-7);
  EXPECT_THAT(ErrorOf([&] { feat::ApplyCmvnStats({}, DoubleMatrix(2, 5, 1.0), features); }),
              Mentions("dimension 2", "dimension 4"));
}

TEST(OnlineCmvn, BorrowsFromGlobalStatisticsThatAreSound) {
  Matrix features(2, 1, {211, 10});
  feat::OnlineCmvn({}, DoubleMatrix(2, 2, {50, 5, 0, 0}))
      .Apply(features);  // 200 frames of their mean, 10, join each window.
  EXPECT_LT(RelativeError(features, DoubleMatrix(2, 1, {211 - 2211.0 / 201, 10 - 2221.0 / 202})), 1e-6);
  EXPECT_THAT(ErrorOf([&] {
                feat::OnlineCmvn({}, DoubleMatrix(2, 2, {NAN, 5, 0, 0})).Apply(features);
              }),
              Mentions("NaN"));
  EXPECT_THAT(ErrorOf([&] { feat::OnlineCmvn({}, DoubleMatrix(2, 2)).Apply(features); }), Mentions("count 0 frames"));
}

}  // namespace
}  // namespace doppio::testing

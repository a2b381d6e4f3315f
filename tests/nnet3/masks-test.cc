#include <numeric>

#include "nnet3/model/operations.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

Matrix Masked(const std::string& type, int32_t frames, int32_t sequences, int32_t dim,
              std::span<const nnet3::SequenceEnd> ends = {}) {
  return RunPasses(OneComponent(fmt::format("{} dim={}", type, dim), dim), SameFrames(frames),
                   Matrix(frames * sequences, dim, 1), {}, {}, ends)
      .output;
}

// The share of zeros in some columns.
double Zeros(const Matrix& m, int32_t first, int32_t count) {
  int64_t zeros = 0;
  for (int32_t r = 0; r < m.rows(); ++r)
    zeros += std::count(m.Row(r).data() + first, m.Row(r).data() + first + count, 0.0F);
  return static_cast<double>(zeros) / (static_cast<double>(m.rows()) * count);
}

TEST(SpecAugment, MaskFrequenciesMatchTheExactProbabilities) {
  constexpr int32_t kDraws = 100000;
  const auto within_chance = [](double p) { return ::testing::DoubleNear(p, 4 * std::sqrt(p * (1 - p) / kDraws)); };
  for (const auto& [sampling, mean, first, last] : {std::tuple{"inclusive", 0.305181, 0.028970, 0.028970},
                                                    {"nemo", 0.294755, 0.029123, 0.0},
                                                    {"nemo-legacy", 0.301027, 0.035395, 0.001322}}) {
    const Matrix out =
        Masked(fmt::format("SpecAugment time-masks=0 freq-max-bins=27 sampling={}", sampling), 1, kDraws, 80);
    EXPECT_NEAR(Zeros(out, 0, 80), mean, 0.0017) << sampling;  // Four standard errors.
    EXPECT_THAT(Zeros(out, 0, 1), within_chance(first)) << sampling;
    EXPECT_THAT(Zeros(out, 79, 1), within_chance(last)) << sampling;
  }
}

TEST(SpecAugment, UsesEachSequencesOwnLength) {
  const std::string type = "SpecAugment time-masks=3 time-max-proportion=0.3 mask-value=-1";
  std::vector<nnet3::SequenceEnd> ends(50, {19, 19});
  ends.back() = {99, 99};
  const Matrix padded = Masked(type, 100, 50, 4, ends);
  const Matrix alone = Masked(type, 20, 50, 4);
  for (int32_t r = 0; r < alone.rows(); ++r) {
    if (r % 50 == 49) continue;
    ASSERT_EQ(RelativeError(padded.Row(r), alone.Row(r)), 0) << r;
  }
  EXPECT_GT(std::count(alone.values().begin(), alone.values().end(), -1.0F), 1000);
}

TEST(SpecAugment, AdaptiveMasksGrowWithTheLengthUpToTwenty) {
  // Masks of width 0 or 1 hide half a frame each.
  const std::string type = "SpecAugment freq-masks=0 time-masks-per-frame=0.04 time-max-frames=1";
  EXPECT_EQ(Zeros(Masked(type, 24, 500, 1), 0, 1), 0);
  EXPECT_NEAR(Zeros(Masked(type, 200, 500, 1), 0, 1) * 200, 4, 0.3);
  EXPECT_NEAR(Zeros(Masked(type, 1000, 200, 1), 0, 1) * 1000, 10, 0.7);
}

TEST(SpecAugment, ProbabilityMeanFillAndTestMode) {
  const double always = Zeros(Masked("SpecAugment", 40, 2000, 20), 0, 20);
  EXPECT_NEAR(Zeros(Masked("SpecAugment probability=0.5", 40, 2000, 20), 0, 20) / always, 0.5, 0.04);

  const Matrix input = GaussianMatrix(60, 20, 1);
  const double mean = std::accumulate(input.values().begin(), input.values().end(), 0.0) / 1200;
  Nnet nnet = OneComponent("SpecAugment dim=20 mask-fill=mean", 20);
  const PassResult result = RunPasses(nnet, SameFrames(60), input, Matrix(60, 20, 1));
  EXPECT_GT(Zeros(result.input_deriv, 0, 20), 0.1);
  for (size_t i = 0; i < 1200; ++i) {
    ASSERT_NEAR(result.output.values()[i], result.input_deriv.values()[i] == 0 ? mean : input.values()[i], 1e-6);
  }
  PrepareForTest(nnet);
  EXPECT_EQ(RunPasses(nnet, SameFrames(60), input).output, input);
}

TEST(SpecAugment, TimeWarpMovesOnePointAndKeepsTheEnds) {
  const Nnet nnet = OneComponent("SpecAugment dim=1 freq-masks=0 time-masks=0 time-warp=5", 1);
  const auto warp = [&](int32_t frames, int64_t seed) {
    Matrix ramp(frames, 1);
    std::iota(ramp.values().begin(), ramp.values().end(), 0.0F);
    return RunPasses(nnet, SameFrames(frames), ramp, {}, {.random = RandomStream(seed)}).output;
  };
  std::set<double> largest_shifts;
  for (int64_t seed = 0; seed < 60; ++seed) {
    const Matrix out = warp(30, seed);
    EXPECT_TRUE(std::is_sorted(out.values().begin(), out.values().end()));
    EXPECT_EQ(out(0, 0), 0);
    EXPECT_EQ(out(29, 0), 29);
    double largest = 0;
    for (int32_t t = 0; t < 30; ++t) largest = Worse(largest, std::abs(out(t, 0) - static_cast<float>(t)));
    largest_shifts.insert(largest);
    EXPECT_EQ(warp(12, seed)(6, 0), 6);  // Too short.
  }
  EXPECT_THAT(largest_shifts, ::testing::ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(SpecAugment, ExplicitKeysWinOverThePolicy) {
  EXPECT_THAT(Info(OneComponent("SpecAugment dim=80 time-warp=0 policy=SM", 80)),
              Mentions("freq-masks=2, freq-max-proportion=1, freq-max-bins=15",
                       "time-max-proportion=0.2, time-max-frames=70", "time-warp=0"));
}

TEST(KaldiMasks, HaveTheirDocumentedRates) {
  EXPECT_NEAR(Zeros(Masked("SpecAugmentTimeMask zeroed-proportion=0.2 time-mask-max-frames=20", 150, 4000, 1), 0, 1),
              0.228, 0.005);
  const Matrix band = Masked("GeneralDropout specaugment-max-proportion=0.5 specaugment-max-regions=3", 1, 20000, 40);
  EXPECT_NEAR(Zeros(band, 0, 40), 0.25, 0.005);
  EXPECT_NEAR(Zeros(band, 39, 1), 0.25, 0.015);  // It wraps around.
  EXPECT_NEAR(Zeros(Masked("Dropout dropout-proportion=0.3", 50, 50, 20), 0, 20), 0.3, 0.01);

  const Matrix shared = Masked("GeneralDropout dropout-proportion=0.2", 2, 500, 40);
  EXPECT_NEAR(Zeros(shared, 0, 40), 0.2, 0.01);
  EXPECT_EQ(*std::max_element(shared.values().begin(), shared.values().end()), 1.25F);
  EXPECT_EQ(RelativeError(shared.values().first(20000), shared.values().last(20000)), 0);
  const Matrix continuous = Masked("GeneralDropout dropout-proportion=0.2 continuous=true", 1, 500, 40);
  EXPECT_NEAR(*std::min_element(continuous.values().begin(), continuous.values().end()), 0.6, 1e-3);
  EXPECT_NEAR(*std::max_element(continuous.values().begin(), continuous.values().end()), 1.4, 1e-3);
}

TEST(DropoutMask, NeverDropsBothTheInputAndTheForgetGate) {
  const Nnet nnet = NnetFromConfigText("input-node name=input dim=1\n" +
                                       Layer("m", "DropoutMask output-dim=3 dropout-proportion=0.4", "m") +
                                       "output-node name=output input=Append(m, input)");
  const Matrix masks = RunPasses(nnet, SameFrames(100), Matrix(10000, 1)).output;
  Vector means(3);
  for (int32_t r = 0; r < masks.rows(); ++r) {
    ASSERT_GE(masks(r, 0) + masks(r, 1), 1);
    for (int32_t c = 0; c < 3; ++c) means[c] += masks(r, c) / 10000;
  }
  EXPECT_THAT(means, ::testing::Each(::testing::FloatNear(0.6F, 0.02F)));
}

}  // namespace
}  // namespace doppio::testing

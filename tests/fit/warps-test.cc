#include "fit/data/warps.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "fit/train/recipe.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/tones.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

// Each cell is its own frame's number, or its bin's, so a warped one tells where it was read from.
Matrix Ramp(int32_t frames, int32_t bins, bool along_time) {
  Matrix ramp(frames, bins);
  for (int32_t t = 0; t < frames; ++t) {
    for (int32_t c = 0; c < bins; ++c) ramp(t, c) = static_cast<float>(along_time ? t : c);
  }
  return ramp;
}

// Checks that the ends stay and that the order holds.
float FurthestMove(std::span<const float> sources) {
  EXPECT_NEAR(sources.front(), 0, 1e-3);
  EXPECT_NEAR(sources.back(), static_cast<double>(sources.size() - 1), 1e-3);
  EXPECT_TRUE(std::ranges::is_sorted(sources));
  float furthest = 0;
  for (size_t i = 0; i < sources.size(); ++i)
    furthest = std::max(furthest, std::abs(sources[i] - static_cast<float>(i)));
  return furthest;
}

TEST(Warps, MoveBinsAlikeInAllFramesAndAsFarAsAsked) {
  float furthest = 0;
  for (int seed = 0; seed < 50; ++seed) {
    Matrix features = Ramp(3, 41, false);
    fit::WarpBins(0.0875F, Random(seed), features);
    EXPECT_TRUE(std::ranges::equal(features.Row(0), features.Row(2)));
    furthest = std::max(furthest, FurthestMove(features.Row(0)));
  }
  EXPECT_NEAR(furthest, 0.0875 * 40, 0.1);
}

TEST(Warps, MoveWholeFramesAsFarAsAsked) {
  float furthest = 0;
  for (int seed = 0; seed < 50; ++seed) {
    Matrix features = Ramp(501, 2, true);
    fit::WarpFrames(0.375F, Random(seed), features);
    ASSERT_EQ(features.rows(), 501);
    Vector sources;
    for (int32_t t = 0; t < features.rows(); ++t) sources.push_back(features(t, 0));
    EXPECT_EQ(features(250, 1), sources[250]);
    furthest = std::max(furthest, FurthestMove(sources));
  }
  EXPECT_NEAR(furthest, 37.5, 1);
}

TEST(Warps, LeaveOneOrTwoCellsAsTheyAre) {
  for (const int32_t size : {1, 2}) {
    const Matrix before = GaussianMatrix(size, size, 1);
    Matrix after = before;
    fit::WarpBins(0.0875F, Random(1), after);
    fit::WarpFrames(0.375F, Random(1), after);
    for (size_t i = 0; i < before.values().size(); ++i) EXPECT_NEAR(after.values()[i], before.values()[i], 1e-5);
  }
}

TEST(Warps, AreTheDefaultOnlyAfterTheEasyEpochsOfALongFlatStart) {
  fit::FitOptions options;
  const auto strength = [&](double hours, int32_t epoch) {
    fit::Item item{{}, {.id = "a"}};
    item.samples = 16000;
    return fit::EpochPlanner(options, {}, 3, fit::Recipe(options, hours, 3, 0).pacing).Draw(item, epoch).warp;
  };
  EXPECT_EQ(strength(5, 20), 1);
  EXPECT_EQ(strength(5, 0), 0);
  EXPECT_EQ(strength(5, fit::EpochPlanner::kNoEpoch), 0);
  EXPECT_EQ(strength(1, 20), 0);
  options.init = "model";
  EXPECT_EQ(strength(5, 1), 0);
  options.augment.warp = 2;
  EXPECT_EQ(strength(5, 1), 2);
}

TEST(Warps, ChangeARunRepeatablyAndAreRefusedInOneThatBeganBeforeThem) {
  const Workspace work;
  WriteToneCorpus(work, "train", 20, 1);
  const auto train = [&](const std::string& options, const std::string& folder) {
    work.Run(kFitTones + "--num-epochs=3 --conditions=0 --spec-augment=0 " + options + " train " + folder);
    return work.Read(folder + "/final.mdl");
  };
  const std::string warped = train("--warp=1", "warped");
  EXPECT_TRUE(warped == train("--warp=1", "again"));
  EXPECT_FALSE(warped == train("", "plain"));
  EXPECT_THAT(work.Try(kFitTones + "--warp=-0.5 train bad").err, Mentions("--warp", "negative"));

  work.Run(fmt::format("cp -r {0}/0.1.0/killed {0}/inputs .", ShellQuote(SourcePath("tests/released"))));
  EXPECT_THAT(work.Try("nnet3-fit --network=inputs/network.xconfig --feature-config=inputs/fbank.conf --cmvn=online "
                       "--lexicon=inputs/lexicon.txt --num-epochs=200 --frames-per-minibatch=200 --warp=1 "
                       "inputs/data killed")
                  .err,
              Mentions("an unfinished run", "without warps"));
}

}  // namespace
}  // namespace doppio::testing

#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"
#include "train/egs/minibatch-size.h"
#include "train/egs/splitter.h"
#include "train/example.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

TEST(Splitter, ChunksCoverTheUtteranceWithWeightsThatSumToOne) {
  for (const auto& [factor, overlap] : {std::pair{1, 0}, {3, 0}, {3, 12}}) {
    const train::UtteranceSplitter splitter(
        {.num_frames = "50,31,20", .num_frames_overlap = overlap, .frame_subsampling_factor = factor});
    Random random(1);
    EXPECT_TRUE(splitter.Split(19, random).empty());
    for (int32_t frames = 21; frames < 700; frames += 3) {
      const int32_t outputs = (frames + factor - 1) / factor;
      Vector weights(outputs);
      for (const train::Chunk& chunk : splitter.Split(frames, random)) {
        ASSERT_EQ(chunk.first_frame % factor, 0);
        ASSERT_THAT(splitter.lengths(), ::testing::Contains(chunk.num_frames));
        ASSERT_EQ(std::ssize(chunk.output_weights) * factor, chunk.num_frames);
        int32_t t = chunk.first_frame / factor;
        for (const float weight : chunk.output_weights) weights.at(t++) += weight;
      }
      for (const float weight : weights) ASSERT_TRUE(weight == 0 || std::abs(weight - 1) < 1e-6) << frames;
      EXPECT_LE(std::count(weights.begin(), weights.end(), 0.0F) * factor, 9) << frames;
    }
  }
}

TEST(MinibatchSizes, FollowsTheGrammar) {
  const train::MinibatchSizes sizes("100=64,16:20/300=8");
  EXPECT_EQ(sizes.Largest(200), 64);  // A tie goes to the first rule.
  EXPECT_EQ(sizes.Largest(201), 8);
  EXPECT_EQ(sizes.Largest(1, 63), 20);
  EXPECT_EQ(sizes.Largest(1, 17), 17);
  EXPECT_EQ(sizes.Largest(1, 15), 0);
  for (const char* spec : {"", "0", "8:4", "64/32", "a", "1:2:3", "5=", "64,", "9=1/9=2"}) {
    EXPECT_THAT(ErrorOf([&] { train::MinibatchSizes{spec}; }), Mentions("minibatch_size")) << spec;
  }
}

class Egs : public ::testing::Test {
 protected:
  // One utterance of 60 frames whose feature is the frame's number, and whose label is the output frame's.
  void Make(const train::ChunkOptions& chunks) const {
    Matrix features(60, 1);
    io::Posterior labels;
    for (int32_t t = 0; t < 60; ++t) features(t, 0) = static_cast<float>(t);
    for (int32_t t = 0; t < 60 / chunks.frame_subsampling_factor; ++t) labels.push_back({{t, 1}});
    WriteTable<Matrix>(Ark("feats"), {{"u", features}});
    WriteTable<io::Posterior>(Ark("post"), {{"u", labels}});
    work_.Run(
        fmt::format("nnet3-get-egs --compress=false --num-pdfs=60 --num-frames={} --num-frames-overlap={} "
                    "--left-context={} --right-context={} --left-context-initial={} --right-context-final={} "
                    "--frame-subsampling-factor={} ark:feats ark:post ark:egs",
                    chunks.num_frames, chunks.num_frames_overlap, chunks.left_context, chunks.right_context,
                    chunks.left_context_initial, chunks.right_context_final, chunks.frame_subsampling_factor));
  }

  std::string Ark(std::string_view name) const { return "ark:" + work_.Path(name); }

  std::vector<std::string> Keys(std::string_view name) const {
    std::vector<std::string> keys;
    for (const auto& [key, example] : io::TableReader<Example>(Ark(name))) keys.push_back(key);
    return keys;
  }

  Workspace work_;
};

TEST_F(Egs, SubsampledChunksHaveTheRightFramesLabelsAndWeights) {
  Make({.num_frames = "12", .left_context = 2, .right_context = 1, .frame_subsampling_factor = 3});
  const Example last = ReadTable<Example>(Ark("egs")).at("u-48");
  EXPECT_EQ(last.io[0].indexes, FrameIndexes(-2, 15));
  EXPECT_EQ(last.io[0].features.ToDense(), Matrix(15, 1, {46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 59}));
  EXPECT_EQ(last.io[1].indexes, FrameIndexes(0, 4, 3));
  EXPECT_THAT(last.io[1].features.sparse()->columns(), ElementsAre(16, 17, 18, 19));
  EXPECT_THAT(last.io[1].features.sparse()->values(), ElementsAre(1, 1, 1, 1));
}

TEST_F(Egs, MergingIsSequenceMajorAndSurvivesBothModes) {
  Make({.num_frames = "6", .left_context = 130});
  work_.Run("nnet3-merge-egs --minibatch-size=4,1 ark:egs ark:merged");
  EXPECT_THAT(Keys("merged"), ElementsAre("merged-0-4", "merged-1-4", "merged-2-1", "merged-3-1"));
  const auto merged = ReadTable<Example>(Ark("merged"));
  const NnetIo& output = merged.at("merged-1-4").io[1];
  EXPECT_EQ(output.indexes[13], (Index{2, 1, 0}));
  EXPECT_EQ(output.features.sparse()->columns()[13], 37);
  WriteTable("ark,t:" + work_.Path("text"), merged);
  EXPECT_TRUE(ReadTable<Example>(Ark("text")) == merged);
  EXPECT_THAT(work_.Try("nnet3-merge-egs ark:merged ark:again").err, Mentions("minibatch already"));
}

TEST_F(Egs, ShufflingPermutesAndTheSeedRepeatsIt) {
  Make({.num_frames = "3"});
  for (const int32_t buffer_size : {0, 5}) {
    const auto shuffled = [&](int32_t seed) {
      work_.Run(fmt::format("nnet3-shuffle-egs --srand={} --buffer-size={} ark:egs ark:out", seed, buffer_size));
      return Keys("out");
    };
    EXPECT_THAT(shuffled(1), ::testing::UnorderedElementsAreArray(Keys("egs")));
    EXPECT_EQ(shuffled(1), shuffled(1));
    EXPECT_NE(shuffled(1), shuffled(2));
  }
}

TEST_F(Egs, SubsetsAreFair) {
  Make({.num_frames = "12"});
  std::map<std::string, int> chosen;
  for (int32_t seed = 0; seed < 200; ++seed) {
    work_.Run(fmt::format("nnet3-subset-egs --n=2 --srand={} ark:egs ark:out", seed));
    for (const std::string& key : Keys("out")) ++chosen[key];
  }
  ASSERT_EQ(chosen.size(), 5U);
  for (const auto& [key, count] : chosen) EXPECT_NEAR(count, 80, 25) << key;
  work_.Run("nnet3-subset-egs --n=0 ark:egs ark:out");
  EXPECT_EQ(work_.Read("out"), "");
}

TEST_F(Egs, CopyingPicksAFrameWithItsContext) {
  Make({.num_frames = "6", .left_context = 3});
  work_.Run("nnet3-copy-egs --frame=2 --frame-shift=1 --left-context=1 --right-context=0 ark:egs ark:out");
  const Example example = ReadTable<Example>(Ark("out")).at("u-6");
  EXPECT_EQ(example.io[0].indexes, FrameIndexes(2, 2));
  EXPECT_EQ(example.io[0].features.ToDense(), Matrix(2, 1, {7, 8}));
  EXPECT_EQ(example.io[1].indexes, FrameIndexes(3, 1));
  EXPECT_THAT(work_.Try("nnet3-copy-egs --left-context=4 ark:egs ark:out").err, Mentions("'u-0'", "is 4", "only 3"));
}

}  // namespace
}  // namespace doppio::testing

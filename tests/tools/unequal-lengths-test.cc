// Minibatches of unequal lengths, through the tools.

#include <algorithm>

#include "support/data.h"
#include "support/expect.h"
#include "support/printed.h"
#include "support/recurrent.h"
#include "support/workspace.h"
#include "train/example.h"

namespace doppio::testing {
namespace {

class UnequalLengths : public ::testing::Test {
 protected:
  // No two utterances are equally long. The label of every frame is told by the last two frames alone.
  UnequalLengths() {
    std::map<std::string, Matrix> features;
    std::string labels;
    for (int32_t i = 0; i < kUtterances; ++i) {
      const std::string key = fmt::format("u{:02}", i);
      Matrix& frames = features[key] = Matrix(4 + i * 7 % kUtterances, 20);
      for (const int32_t back : {1, 2}) std::fill_n(frames.Row(frames.rows() - back).begin(), 20, i % 4 < 2 ? 1 : -1);
      labels += key;
      for (int32_t t = 0; t < frames.rows(); ++t) labels += i % 4 < 2 ? " [ 0 1 ]" : " [ 1 1 ]";
      labels += "\n";
    }
    WriteTable("ark:" + work_.Path("feats.ark"), features);
    work_.Write("labels", labels);
    work_.Run(
        "nnet3-get-egs --num-pdfs=30 --num-frames=-1 --left-context=1 --right-context=1 ark:feats.ark ark:labels "
        "ark:egs");
  }

  double Objective(const std::string& model, const std::string& egs) const {
    const std::string log = work_.Run(fmt::format("nnet3-compute-prob {} ark:{}", model, egs)).err;
    return NumberAfter(log, "log-likelihood for 'output' is ");
  }

  static constexpr int32_t kUtterances = 24;
  const Workspace work_;
};

TEST_F(UnequalLengths, MergingKeepsThePaddingWithinItsLimit) {
  EXPECT_NE(work_.Try("nnet3-merge-egs --minibatch-size=2 ark:egs ark:merged").status, 0);
  work_.Run("nnet3-merge-egs --max-padding=0.3 --minibatch-size=1:8 ark:egs ark:merged");
  const auto minibatches = ReadTable<Example>("ark:" + work_.Path("merged"));
  EXPECT_LE(minibatches.size(), 7);
  size_t sequences = 0;
  for (const auto& [key, minibatch] : minibatches) {
    std::vector<int32_t> lengths(minibatch.io[0].indexes.back().n + 1);
    for (const Index& index : minibatch.io[0].indexes) ++lengths[index.n];
    const auto [shortest, longest] = std::minmax_element(lengths.begin(), lengths.end());
    EXPECT_GE(*shortest, 0.7 * *longest) << key;
    sequences += lengths.size();
  }
  EXPECT_EQ(sequences, kUtterances);
  EXPECT_THAT(work_.Try("nnet3-merge-egs --max-padding=1 ark:egs ark:merged").Errors(),
              ::testing::ElementsAre(Mentions("max-padding")));
}

TEST_F(UnequalLengths, ANetworkWithReversalsLearnsFromTheEndOfEachUtterance) {
  work_.Write("net.config", BlstmpNetwork(true));
  work_.Run(
      "nnet3-merge-egs --max-padding=0.6 --minibatch-size=1:8 ark:egs ark:merged;"
      "nnet3-init net.config - | nnet3-copy --learning-rate=0.01 - 0.raw;"
      "for epoch in {1..25}; do cat merged; done | nnet3-train --max-param-change=0.3 0.raw ark:- 1.raw");
  EXPECT_GT(Objective("1.raw", "merged"), -0.2);  // Guessing gives -0.69.
  EXPECT_NEAR(Objective("0.raw", "merged"), Objective("0.raw", "egs"), 1e-4);
  EXPECT_NEAR(Objective("1.raw", "merged"), Objective("1.raw", "egs"), 1e-4);
}

}  // namespace
}  // namespace doppio::testing

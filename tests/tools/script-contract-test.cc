// What Kaldi's scripts rely on: the commands of an iteration as they write them, and the text that they parse.

#include "support/expect.h"
#include "support/networks.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using ::testing::ContainsRegex;

const std::string kNumber = "-?[0-9][-+.e0-9]*";

class ScriptContract : public ::testing::Test {
 protected:
  ScriptContract() {
    const TdnnfShape shape{.strides = {1}, .dropout = "GeneralDropout"};
    work_.Write("net.config", shape.Config());
    shape.WriteMinibatches(work_.Path("egs.ark"), 3, 8, 4);
    work_.Run("nnet3-init --srand=-2 net.config 0.raw");
  }

  // With Python's spellings, a cache that does not exist, and the model through a pipe.
  std::string Train(int32_t job) const {
    return work_
        .Run(fmt::format("nnet3-train --use-gpu=no --read-cache=cache.0 --write-cache=cache.1 --momentum=0.0 "
                         "--store-component-stats=True --l2-regularize-factor=5e-01 --srand={0} "
                         "\"nnet3-copy --learning-rate=1e-03 --scale=1.0 0.raw - |"
                         "nnet3-copy --edits='set-dropout-proportion name=* proportion=0.1' - - |\" "
                         "ark,bg:egs.ark 1.{0}.raw",
                         job))
        .err;
  }

  const Workspace work_;
};

TEST_F(ScriptContract, InfoBeginsWithTheContextAndSummarizesThirteenPercentiles) {
  Train(1);
  const std::string info = work_.Run("nnet3-info 1.1.raw").out;
  EXPECT_THAT(info, ContainsRegex("^left-context: 2\nright-context: 2\nnum-parameters: [0-9]+\nmodulus: 1\n"
                                  "input-node name=input dim=20\n"));
  EXPECT_THAT(info, Mentions("\noutput-node name=output input=softmax dim=30 objective=linear\n"));
  const std::string summary = fmt::format(
      R"(\[percentiles\(0,1,2,5 10,20,50,80,90 95,98,99,100\)=\(({0}[, ]){{12}}{0}\), mean={0}, stddev={0}])", kNumber);
  EXPECT_THAT(info, ContainsRegex(fmt::format(
                        "component name=first.nonlin type=RectifiedLinearComponent,[^\n]*value-avg={0}, deriv-avg={0}, "
                        "oderiv-rms={0}",
                        summary)));
}

TEST_F(ScriptContract, TwoJobsAreScoredAveragedAndCombined) {
  for (const int32_t job : {1, 2}) {
    EXPECT_THAT(Train(job), ContainsRegex("\nLOG [^\n]* Overall average objective function for 'output' is " + kNumber +
                                          " over 96 frames"));
  }
  work_.Run("nnet3-average 1.1.raw 1.2.raw - | nnet3-copy - 1.raw");
  const std::string progress = work_.Run("nnet3-show-progress --use-gpu=no 0.raw 1.raw").err;
  for (const char* lead : {"Parameter differences", "Relative parameter differences"}) {
    EXPECT_THAT(progress,
                ContainsRegex(fmt::format(R"(LOG [^ ]* {} per layer are \[ ([a-z0-9.]+:{} ){{5}}])", lead, kNumber)));
  }
  EXPECT_THAT(work_.Run("nnet3-combine 1.raw 0.raw ark:egs.ark final.raw").err,
              ContainsRegex(fmt::format("Combining [12] nnets, objective function changed from {0} to {0}", kNumber)));
}

// The reports match Kaldi's function and file name, and take field 8 of every line that says "Overall". They want an
// accuracy even of a quadratic output.
TEST_F(ScriptContract, DiagnosticsOfAnUntrainedModelCanBeReported) {
  work_.Run("sed '/^output-node/s/$/ objective=quadratic/' net.config | nnet3-init - quadratic.raw");
  for (const auto& [model, measure] : {std::pair{"0.raw", "log-likelihood"}, {"quadratic.raw", "objective"}}) {
    const std::string line =
        R"(LOG \(nnet3-compute-prob\[[^ ]*]:PrintTotalStats\(\):nnet3/nnet-diagnostics.cc:[0-9]+\) Overall {0} )"
        "for 'output' is {1} per frame, over 96 frames.\n";
    EXPECT_THAT(work_.Run(fmt::format("nnet3-compute-prob {} ark:egs.ark 2>&1 | grep Overall", model)).out,
                ::testing::MatchesRegex(fmt::format(fmt::runtime(line), measure, kNumber) +
                                        fmt::format(fmt::runtime(line), "accuracy", kNumber)));
  }
}

TEST_F(ScriptContract, ExitStatusesTellNothingDoneFromFailure) {
  work_.Run("nnet3-subset-egs --n=0 ark:egs.ark ark:none.ark");
  EXPECT_EQ(work_.Read("none.ark"), "");
  EXPECT_EQ(work_.Try("nnet3-train 0.raw ark:none.ark 1.raw").status, 1);
  EXPECT_EQ(work_.Try("nnet3-compute-from-egs 0.raw ark:none.ark ark:out.ark").status, 1);
  EXPECT_EQ(work_.Try("nnet3-train --no-such-flag 0.raw ark:egs.ark 1.raw").status, 255);
}

}  // namespace
}  // namespace doppio::testing

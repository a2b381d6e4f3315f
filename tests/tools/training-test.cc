// Training through the real tools: what is promised about repeatability, and about bad input.

#include "io/file.h"
#include "io/table.h"
#include "support/expect.h"
#include "support/networks.h"
#include "support/outcomes.h"
#include "support/printed.h"
#include "support/workspace.h"
#include "train/example.h"

namespace doppio::testing {
namespace {

class Training : public ::testing::Test {
 protected:
  Training() {
    Init(shape_, "0.raw");
    shape_.WriteMinibatches(work_.Path("egs.ark"), 14, 16, 10);
  }

  void Init(const TdnnfShape& shape, const std::string& name) const {
    work_.Write("net.config", shape.Config());
    work_.Run("nnet3-init net.config " + name);
  }

  Nnet Model(const std::string& name) const { return ReadNnet(work_.Path(name)); }

  double LogLikelihood(const std::string& arguments, const std::string& examples = "egs.ark") const {
    const std::string log = work_.Run("nnet3-compute-prob " + arguments + " ark:" + examples).err;
    return NumberAfter(log, "Overall log-likelihood for 'output' is ");
  }

  // The command writes to old.raw, which exists.
  void ExpectOneErrorAndNoLoss(const std::string& command, const Facts& facts) const {
    work_.Write("old.raw", "the old model");
    ExpectRefusal(work_, command, facts);
  }

  void WriteWithFeature(const std::string& name, float value) const {
    io::TableWriter<Example> writer("ark:" + work_.Path(name));
    for (auto& [key, example] : io::TableReader<Example>("ark:" + work_.Path("egs.ark"))) {
      Matrix features = example.io[0].features.ToDense();
      if (key == "merged-5") features(17, 3) = value;
      example.io[0].features = features;
      writer.Write(key, example);
    }
    writer.Commit();
  }

  const TdnnfShape shape_{.nonlinearity = "RectifiedLinear self-repair-scale=1e-05",
                          .norm = "BatchRenorm warmup-minibatches=2 ramp-minibatches=4",
                          .linear_keys = "orthonormal-constraint=-1",
                          .front = "SpecAugment",
                          .dropout = "GeneralDropout dropout-proportion=0.1 continuous=true"};
  const Workspace work_;
};

TEST_F(Training, LearnsAndRepeatsBitForBit) {
  for (const std::string threads : {"1", "3"}) {
    work_.Run("for run in a b; do nnet3-train --num-threads=" + threads +
              " --srand=4 0.raw ark,bg:egs.ark $run.raw; done");
    EXPECT_EQ(work_.Read("a.raw"), work_.Read("b.raw"));
  }
  work_.Run("nnet3-train --num-threads=3 --srand=5 0.raw ark:egs.ark b.raw");
  EXPECT_NE(work_.Read("a.raw"), work_.Read("b.raw"));
  EXPECT_GT(LogLikelihood("a.raw"), LogLikelihood("--batchnorm-test-mode=false 0.raw") + 0.3);
}

TEST_F(Training, RenormWithoutSlackIsExactlyBatchNorm) {
  TdnnfShape shape = shape_;
  shape.norm = "BatchNorm";
  Init(shape, "norm.raw");
  shape.norm = "BatchRenorm r-max=1 d-max=0 warmup-minibatches=0 ramp-minibatches=0";
  Init(shape, "renorm.raw");
  work_.Run("for model in 0 norm renorm; do nnet3-train $model.raw ark:egs.ark $model.raw; done");
  EXPECT_EQ(Parameters(Model("renorm.raw")), Parameters(Model("norm.raw")));
  EXPECT_NE(Parameters(Model("0.raw")), Parameters(Model("norm.raw")));
}

TEST_F(Training, AveragingFiveCopiesChangesNothing) {
  work_.Run(
      "nnet3-train 0.raw ark:egs.ark 1.raw; nnet3-copy 1.raw copy.raw; nnet3-average 1.raw 1.raw 1.raw 1.raw 1.raw "
      "mean.raw");
  EXPECT_EQ(work_.Read("mean.raw"), work_.Read("copy.raw"));
  EXPECT_EQ(Parameters(Model("mean.raw")), Parameters(Model("1.raw")));
}

TEST_F(Training, BackstitchMovesTheRenormStatisticsOncePerMinibatch) {
  const auto moving_count = [&](const std::string& flags) {
    return work_
        .Run("nnet3-train " + flags +
             " 0.raw ark:egs.ark - | nnet3-info - | grep -oE '(moving-count|minibatches-seen)=[^,]*'")
        .out;
  };
  EXPECT_EQ(moving_count("--backstitch-training-scale=0.3"), moving_count(""));
}

TEST_F(Training, CombiningPicksTheBestAverageAndRefreshesStatistics) {
  work_.Run(
      "nnet3-train 0.raw ark:egs.ark 1.raw; nnet3-train 1.raw ark:egs.ark 2.raw; nnet3-copy --scale=30 0.raw bad.raw");
  EXPECT_THAT(work_.Run("nnet3-combine 0.raw 2.raw bad.raw ark:egs.ark final.raw").err, Mentions("Combining 2 nnets"));
  work_.Run("nnet3-average 0.raw 2.raw mean.raw");
  EXPECT_LT(RelativeError(Parameters(Model("final.raw")), Parameters(Model("mean.raw"))), 1e-6);
  EXPECT_NE(LogLikelihood("final.raw"), LogLikelihood("mean.raw"));
}

// With a high weight decay, the moving statistics lag far behind, and r and d carry much of the function.
TEST_F(Training, FreshStatisticsKeepTheFunctionThatWasTrained) {
  for (const std::string limits : {"r-max=1 d-max=0", "r-max=1.2 d-max=0.1", "r-max=3 d-max=5"}) {
    Init({.norm = "BatchRenorm warmup-minibatches=0 ramp-minibatches=0 " + limits,
          .trained_keys = "l2-regularize=0.6 learning-rate=0.002"},
         "0.raw");
    work_.Run(
        "nnet3-train 0.raw ark:egs.ark 1.raw; nnet3-subset-egs --n=1 ark:egs.ark ark:one.ark;"
        "nnet3-combine 1.raw ark:one.ark final.raw");
    EXPECT_NEAR(LogLikelihood("final.raw", "one.ark"), LogLikelihood("--batchnorm-test-mode=false 1.raw", "one.ark"),
                1e-4)
        << limits;
  }
}

TEST(Merging, KeepsGroupsApart) {
  const Workspace work;
  work.Write("feats.txt", "a [ 1 ]\nb [ 2 ]\nc [ 3 ]\n");
  work.Write("labels.txt", "a [ 0 1 ]\nb [ 0 1 ]\nc [ 0 1 ]\n");
  work.Write("utt2spk", "a ann\nb bob\nc ann\n");
  work.Run("nnet3-get-egs --num-pdfs=1 --num-frames=-1 --compress=false ark:feats.txt ark:labels.txt ark:egs.ark");
  work.Run("nnet3-merge-egs --minibatch-size=1:9 --group-by=ark:utt2spk ark:egs.ark ark:merged.ark");
  std::vector<Matrix> inputs;
  for (auto& [key, example] : io::TableReader<Example>("ark:" + work.Path("merged.ark"))) {
    inputs.push_back(example.io[0].features.ToDense());
  }
  EXPECT_THAT(inputs, ::testing::UnorderedElementsAre(Matrix(2, 1, {1, 3}), Matrix(1, 1, 2)));
  EXPECT_THAT(work.Try("nnet3-merge-egs '--group-by=ark:grep -v bob utt2spk |' ark:egs.ark ark:/dev/null").Errors(),
              ::testing::ElementsAre(Mentions("'b-0'", "no group")));
}

TEST_F(Training, AMistypedConfigLine) {
  ExpectOneErrorAndNoLoss(
      "sed '4s/max-change/max-chnage/' net.config > ../typo.config; nnet3-init ../typo.config old.raw",
      {"typo.config:4", "'max-chnage'", "'max-change'"});
}

TEST_F(Training, ATruncatedArchive) {
  work_.Run("head -c 200000 egs.ark > cut.ark");
  for (const std::string options : {"ark", "ark,bg"}) {
    ExpectOneErrorAndNoLoss("nnet3-train 0.raw " + options + ":cut.ark old.raw", {"cut.ark", "merged-3", "truncated"});
  }
  ExpectOneErrorAndNoLoss("nnet3-train 'head -c 9000 0.raw |' ark:egs.ark old.raw", {"0.raw", "truncated"});
}

TEST_F(Training, AShortRecordTakesLittleMemory) {
  if (!CanCapMemory()) GTEST_SKIP() << "memory cannot be capped in this build";
  work_.Write("wide.config", "input-node name=input dim=16000000\n" +
                                 Layer("c", "Pnorm input-dim=16000000 output-dim=16000000", "input") +
                                 "output-node name=output input=c\n");
  work_.Run(Capped("nnet3-init wide.config wide.raw"));
}

TEST_F(Training, ANanFeature) {
  WriteWithFeature("nan.ark", NAN);
  ExpectOneErrorAndNoLoss("nnet3-train 0.raw ark:nan.ark old.raw",
                          {"nan.ark", "merged-5", "NaN at frame 17, column 3"});
}

TEST_F(Training, AFailingPipe) {
  ExpectOneErrorAndNoLoss("nnet3-train 0.raw 'ark:(cat egs.ark; exit 3) | cat |' old.raw", {"exit 3", "status 3"});
}

TEST_F(Training, DivergenceIsTracedToItsCause) {
  Init({.norm = "NoOp"}, "plain.raw");
  WriteWithFeature("huge.ark", 1e38F);
  ExpectOneErrorAndNoLoss("nnet3-train plain.raw ark:huge.ark old.raw", {"merged-5", "The likely cause is the input"});
  Init({.norm = "NoOp", .trained_keys = "learning-rate=1000"}, "fast.raw");
  ExpectOneErrorAndNoLoss("nnet3-train --max-param-change=0 fast.raw ark:egs.ark old.raw",
                          {"merged-", "component 'f0.affine'", "huge values", "learning rate"});
}

TEST_F(Training, OtherMistakes) {
  ExpectOneErrorAndNoLoss("nnet3-train 0.raw ark:/dev/null old.raw", {"no examples"});
  ExpectOneErrorAndNoLoss("nnet3-train --momentum=1 0.raw ark:egs.ark old.raw", {"--momentum", "below 1"});
  ExpectOneErrorAndNoLoss("nnet3-train --use-gpu=yse 0.raw ark:egs.ark old.raw", {"--use-gpu", "'yes'"});
  ExpectOneErrorAndNoLoss("nnet3-train 0.raw ark:egs.ark nowhere/1.raw", {"nowhere/1.raw", "No such file"});
  ExpectOneErrorAndNoLoss("nnet3-init /dev/null old.raw", {"empty"});
  Init({.classes = 31}, "wide.raw");
  ExpectOneErrorAndNoLoss("nnet3-train wide.raw ark:egs.ark old.raw", {"merged-0", "dimension 30", "has 31"});
  Init({.strides = {3, 3, 3}}, "deep.raw");
  ExpectOneErrorAndNoLoss("nnet3-train deep.raw ark:egs.ark old.raw", {"needs 10 frames on the left", "has 6"});
  Init({.front = "SpecAugment policy=LB"}, "warp.raw");
  ExpectOneErrorAndNoLoss("nnet3-train warp.raw ark:egs.ark old.raw", {"'front'", "time-warp=0"});
  Init({}, "a.raw");
  Init({.strides = {1, 2, 0, 3}}, "b.raw");
  ExpectOneErrorAndNoLoss("nnet3-average a.raw b.raw old.raw", {"'f1.linear'", "-1,0", "-2,0"});
  ExpectOneErrorAndNoLoss("nnet3-average --weights=1e40:-1e40:1 a.raw a.raw a.raw old.raw", {"NaN"});
  ExpectOneErrorAndNoLoss(
      "nnet3-train a.raw \"ark:nnet3-copy-egs ark:egs.ark ark,t:- | sed 's/<NnetIo> output/<NnetIo> input/' |\" "
      "old.raw",
      {"merged-0", "'input'"});
  ExpectOneErrorAndNoLoss("nnet3-average a.raw wide.raw old.raw", {"wide.raw", "component 'final'", "30", "31"});
}

TEST_F(Training, NanWeightsStopComputingButNotInspecting) {
  work_.Run("nnet3-copy --binary=false 0.raw - | sed '0,/<BiasParams>  \\[ [^ ]*/s//<BiasParams> [ nan/' > nan.raw");
  ExpectOneErrorAndNoLoss("nnet3-train nan.raw ark:egs.ark old.raw", {"nan.raw", "component 'first'", "NaN"});
  EXPECT_THAT(work_.Run("nnet3-info nan.raw").err, Mentions("WARNING", "component 'first'"));
}

}  // namespace
}  // namespace doppio::testing

// Flat-start LF-MMI through the real tools, on made-up speech of three words.

#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/toy-chain.h"
#include "train/chain/chain-example.h"

namespace doppio::testing {
namespace {

constexpr std::string_view kConfig = R"(input-node name=input dim=4
component name=affine type=TdnnComponent input-dim=4 output-dim=16 time-offsets=-1,0,1 learning-rate=0.005 max-change=0.75
component-node name=affine component=affine input=input
component name=relu type=RectifiedLinearComponent dim=16 self-repair-scale=1e-05
component-node name=relu component=relu input=affine
component name=norm type=BatchNormComponent dim=16
component-node name=norm component=norm input=relu
component name=dropout type=GeneralDropoutComponent dim=16 dropout-proportion=0.1 continuous=true
component-node name=dropout component=dropout input=norm
component name=final type=NaturalGradientAffineComponent input-dim=16 output-dim=8 param-stddev=0 bias-stddev=0 learning-rate=0.005
component-node name=final component=final input=dropout
output-node name=output input=final
)";

class ChainTools : public ::testing::Test {
 protected:
  ChainTools() : made_(MakeToyChainExamples(work_)) {
    work_.Write("config", kConfig);
    work_.Run("nnet3-chain-merge-egs --minibatch-size=1:8 ark:cegs ark:merged; nnet3-init config 0.raw");
  }

  double Objective(std::string_view model) const {
    const std::string log = work_.Run(fmt::format("nnet3-chain-compute-prob {} den.fst ark:merged", model)).err;
    constexpr std::string_view kLead = "Overall log-probability for 'output' is ";
    return std::stod(log.substr(log.find(kLead) + kLead.size()));
  }

  // The one error of a command that must fail and leave no file called "new".
  std::string ErrorFrom(std::string_view command) const {
    const CommandResult result = work_.Try(command);
    EXPECT_NE(result.status, 0) << command;
    EXPECT_FALSE(work_.Exists("new")) << command;
    EXPECT_EQ(result.Errors().size(), 1) << result.err;
    return Join(result.Errors(), "\n");
  }

  Workspace work_;
  CommandResult made_;
};

TEST_F(ChainTools, NamesAndCountsAnUtteranceThatIsTooShortForItsTranscript) {
  EXPECT_THAT(made_.err, Mentions("'short'", "too short for its transcript", "needs 3", "skipped 1"));
  EXPECT_FALSE(ReadTable<ChainExample>("ark:" + work_.Path("cegs")).contains("short"));
}

TEST_F(ChainTools, LearnsAndGivesOneModelForOneSeed) {
  const auto train = [&](int seed, std::string_view model) {
    work_.Run(fmt::format(
        "nnet3-chain-copy-egs --keep-proportion=6 --frame-shift=1 ark:cegs ark:- |"
        "nnet3-chain-shuffle-egs --srand={0} ark:- ark:- | nnet3-chain-merge-egs --minibatch-size=1:8 ark:- ark:- |"
        "nnet3-chain-train --srand={0} --num-threads=2 0.raw den.fst ark:- {1}",
        seed, model));
    return work_.Read(model);
  };
  EXPECT_TRUE(train(1, "a.raw") == train(1, "b.raw"));
  EXPECT_FALSE(train(2, "c.raw") == work_.Read("a.raw"));
  EXPECT_GT(Objective("a.raw"), Objective("0.raw") + 0.3);  // From about -0.83. The silence costs alone are -0.29.
  EXPECT_LT(Objective("a.raw"), 0);

  work_.Run("nnet3-chain-combine den.fst a.raw 0.raw ark:merged combined.raw");
  EXPECT_NEAR(Objective("combined.raw"), Objective("a.raw"), 0.05);
}

TEST_F(ChainTools, CutsTheSameChunksForOneSeed) {
  work_.Write("lengths", "u100 2 9 ; 3 9 ; 2 9 ; 4 9\nu101 3 20 ; 4 16\n");
  work_.Run("chain-get-supervision --frame-subsampling-factor=3 tree trans ark:lengths ark:sup");
  const std::string cut =
      "nnet3-chain-get-egs --srand=3 --num-frames=15 --frame-subsampling-factor=3 --long-key ark:feats.ark ark:sup ";
  work_.Run(cut + "ark:a;" + cut + "ark:b");
  EXPECT_TRUE(work_.Read("a") == work_.Read("b"));

  Vector weights(12);  // Overlapping chunks share each frame's weight.
  for (const auto& [key, example] : ReadTable<ChainExample>("ark:" + work_.Path("a"))) {
    EXPECT_THAT(key, ::testing::EndsWith("-0-15-0-v1"));
    if (!key.starts_with("u100-")) continue;
    for (int32_t t = 0; t < 5; ++t) weights.at(std::stoi(key.substr(5)) / 3 + t) += example.outputs[0].deriv_weights[t];
  }
  EXPECT_THAT(weights, ::testing::Each(::testing::FloatEq(1)));
}

TEST_F(ChainTools, NamesWhatIsWrongWithTheDenominator) {
  const auto train_with = [&](std::string_view den_fst, std::string_view examples = "merged") {
    return ErrorFrom(fmt::format("nnet3-chain-train 0.raw {} ark:{} new", den_fst, examples));
  };
  work_.Write("other", "u 1 1 1 1\n");
  work_.Run(
      "make-flat-start-tree lang big.tree big.trans; chain-make-den-fst big.tree big.trans lm.fst big.fst /dev/null;"
      "chain-est-phone-lm ark:other other.lm; chain-make-den-fst tree trans other.lm other.fst /dev/null;"
      "nnet3-chain-subset-egs --n=1 ark:merged ark:one");
  EXPECT_THAT(train_with("norm.fst"), Mentions("norm.fst", "normalization.fst"));
  EXPECT_THAT(train_with("lang/L.fst"), Mentions("lang/L.fst", "not a denominator graph"));
  EXPECT_THAT(train_with("tree"), Mentions("tree"));
  EXPECT_THAT(train_with("big.fst"), Mentions("8 outputs", "40 pdfs"));
  EXPECT_THAT(train_with("other.fst"), Mentions("den.fst", "accepts none"));
  EXPECT_THAT(train_with("other.fst", "one"), Mentions("den.fst", "accepts none"));
}

TEST_F(ChainTools, NamesOtherMismatches) {
  work_.Run("sed 's/output-dim=8/output-dim=9/' config | nnet3-init - wide.raw; head -c 5000 merged > cut");
  EXPECT_THAT(ErrorFrom("nnet3-chain-train wide.raw den.fst ark:merged new"), Mentions("9 outputs", "8 pdfs"));
  EXPECT_THAT(ErrorFrom("nnet3-chain-train --xent-regularize=0.1 0.raw den.fst ark:merged new"),
              Mentions("output-xent"));
  EXPECT_THAT(ErrorFrom("nnet3-chain-train 0.raw den.fst ark:cut new"), Mentions("cut", "truncated"));
  EXPECT_THAT(ErrorFrom("nnet3-chain-train 0.raw den.fst ark:/dev/null new"), Mentions("no examples"));
  EXPECT_THAT(ErrorFrom("nnet3-chain-normalize-egs den.fst ark:cegs ark:new"), Mentions("not a normalization graph"));
  EXPECT_THAT(ErrorFrom("nnet3-chain-e2e-get-egs --num-frames=6 ark:feats.ark ark:graphs trans ark:new"),
              Mentions("u100", "36 frames", "--num-frames"));
}

TEST_F(ChainTools, NamesNanInTheExamples) {
  auto minibatches = ReadTable<ChainExample>("ark:" + work_.Path("merged"));
  GeneralMatrix& input = minibatches.at("merged-3-8").inputs[0].features;
  Matrix spoilt = input.ToDense();
  spoilt(5, 1) = NAN;
  input = spoilt;
  WriteTable("ark:" + work_.Path("nan"), minibatches);
  EXPECT_THAT(ErrorFrom("nnet3-chain-train 0.raw den.fst ark:nan new"), Mentions("merged-3-8", "NaN"));
}

}  // namespace
}  // namespace doppio::testing

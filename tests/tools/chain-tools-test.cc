// Flat-start LF-MMI through the real tools, on made-up speech of three words.

#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/outcomes.h"
#include "support/printed.h"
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
    return NumberAfter(log, "Overall log-probability for 'output' is ");
  }

  Workspace work_;
  CommandResult made_;
};

TEST_F(ChainTools, NamesAndCountsAnUtteranceThatIsTooShortForItsTranscript) {
  EXPECT_THAT(made_.err, Mentions("'short'", "too short for its transcript", "needs 3", "skipped 1"));
  EXPECT_FALSE(ReadTable<train::ChainExample>("ark:" + work_.Path("cegs")).contains("short"));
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
  for (const auto& [key, example] : ReadTable<train::ChainExample>("ark:" + work_.Path("a"))) {
    EXPECT_THAT(key, ::testing::EndsWith("-0-15-0-v1"));
    if (!key.starts_with("u100-")) continue;
    for (int32_t t = 0; t < 5; ++t) weights.at(std::stoi(key.substr(5)) / 3 + t) += example.outputs[0].deriv_weights[t];
  }
  EXPECT_THAT(weights, ::testing::Each(::testing::FloatEq(1)));
}

TEST_F(ChainTools, NamesWhatIsWrongWithTheDenominator) {
  const auto expect_refusal = [&](std::string_view den_fst, const Facts& facts, std::string_view examples = "merged") {
    ExpectRefusal(work_, fmt::format("nnet3-chain-train 0.raw {} ark:{} new", den_fst, examples), facts);
  };
  work_.Write("other", "u 1 1 1 1\n");
  work_.Run(
      "make-flat-start-tree lang big.tree big.trans; chain-make-den-fst big.tree big.trans lm.fst big.fst /dev/null;"
      "chain-est-phone-lm ark:other other.lm; chain-make-den-fst tree trans other.lm other.fst /dev/null;"
      "nnet3-chain-subset-egs --n=1 ark:merged ark:one");
  expect_refusal("norm.fst", {"norm.fst", "normalization.fst"});
  expect_refusal("lang/L.fst", {"lang/L.fst", "not a denominator graph"});
  expect_refusal("tree", {"tree"});
  expect_refusal("big.fst", {"8 outputs", "40 pdfs"});
  expect_refusal("other.fst", {"den.fst", "accepts none"});
  expect_refusal("other.fst", {"den.fst", "accepts none"}, "one");
}

TEST_F(ChainTools, NamesOtherMismatches) {
  work_.Run("sed 's/output-dim=8/output-dim=9/' config | nnet3-init - wide.raw; head -c 5000 merged > cut");
  ExpectRefusal(work_, "nnet3-chain-train wide.raw den.fst ark:merged new", {"9 outputs", "8 pdfs"});
  ExpectRefusal(work_, "nnet3-chain-train --xent-regularize=0.1 0.raw den.fst ark:merged new", {"output-xent"});
  ExpectRefusal(work_, "nnet3-chain-train 0.raw den.fst ark:cut new", {"cut", "truncated"});
  ExpectRefusal(work_, "nnet3-chain-train 0.raw den.fst ark:/dev/null new", {"no examples"});
  ExpectRefusal(work_, "nnet3-chain-normalize-egs den.fst ark:cegs ark:new", {"not a normalization graph"});
  ExpectRefusal(work_, "nnet3-chain-e2e-get-egs --num-frames=6 ark:feats.ark ark:graphs trans ark:new",
                {"u100", "36 frames", "--num-frames"});
}

}  // namespace
}  // namespace doppio::testing

#include "nnet3/xconfig/xconfig.h"

#include "io/file.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

nnet3::ExpandedXconfig Expand(const std::string& text, const nnet3::XconfigOptions& options = {}) {
  return nnet3::ExpandXconfig(ParseConfigText(text, "net.xconfig"), options, ".");
}

Nnet Build(const std::string& text, const nnet3::XconfigOptions& options = {}) {
  Nnet nnet;
  ApplyConfig(nnet3::ToConfigLines(Expand(text, options).reference), 0, nnet);
  return nnet;
}

std::string InputOf(const Nnet& nnet, std::string_view node) { return nnet3::ToString(nnet.FindNode(node)->input); }

TEST(Xconfig, GivesTheModelOfKaldisExpansion) {
  const std::string fixture = SharedPath("kaldi-fixtures/an4-chain/configs");
  if (fixture.empty()) GTEST_SKIP() << "needs the reference data";
  const Workspace work;
  work.Run(fmt::format("nnet3-xconfig {}/network.xconfig configs", fixture));
  EXPECT_EQ(work.Read("configs/vars"), work.Run("cat " + fixture + "/vars").out);
  EXPECT_LT(RelativeError(ReadMatrix(work.Path("configs/idct.mat")), ReadMatrix(fixture + "/idct.mat")), 1e-6);
  work.Run(fmt::format("nnet3-init configs/final.config ours.raw; nnet3-init {}/final.config theirs.raw", fixture));
  EXPECT_TRUE(work.Read("ours.raw") == work.Read("theirs.raw"));
}

TEST(Xconfig, ResolvesShorthandsOnlyWhereAnOperandStands) {
  const Nnet nnet = Build(R"(
      input name=ivector dim=3
      input name=input dim=4
      relu-layer name=a dim=4 input=Append(-1, 0, input@2, ReplaceIndex(ivector, t, 0), Const(1, 2))
      stats-layer name=s config=mean+count(-6:1:3:6)
      output name=output input=Append(Sum(Scale(2, [-2]), Offset(a.affine, -1)), 3) output-delay=1)");
  EXPECT_EQ(InputOf(nnet, "s-extraction-6-6"), "a.relu");
  EXPECT_EQ(InputOf(nnet, "a.affine"),
            "Append(Offset(input, -1), input, Offset(input, 2), ReplaceIndex(ivector, t, 0), Const(1, 2))");
  EXPECT_EQ(InputOf(nnet, "output"),
            "Append(Sum(Offset(Scale(2, a.relu), 1), a.affine), Offset(Round(s-pooling-6-6, 3), 4))");
  EXPECT_EQ(nnet.FindNode("output")->dim, 4 + 5);
}

TEST(Xconfig, HasRenormInEveryFamilyAndOurOwnComponents) {
  const Nnet nnet = Build(R"(
      input name=input
      batchrenorm-component name=norm norm-options="r-max=1.5"
      spec-augment-component name=masks policy=LB time-warp=0
      relu-batchrenorm-dropout-layer name=a dim=8
      tdnnf-layer name=b dim=8 bottleneck-dim=2 norm=batchrenorm
      sequence-reverse-component name=there
      fast-lstmp-batchrenorm-layer name=c cell-dim=8
      sequence-reverse-component name=back
      prefinal-layer name=d big-dim=8 small-dim=4 norm=batchrenorm
      output-layer name=output dim=99)",
                          {.feat_dim = 6, .num_targets = 7});
  std::map<std::string_view, int> counts;
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) ++counts[nnet.component(i).Type()];
  EXPECT_EQ(counts["BatchRenormComponent"], 6);
  EXPECT_EQ(counts["BatchNormComponent"], 0);
  EXPECT_EQ(counts["SpecAugmentComponent"], 1);
  EXPECT_EQ(counts["SequenceReverseComponent"], 2);
  EXPECT_THAT(nnet.component(0).Info(), Mentions("r-max=1.5"));
  EXPECT_EQ(nnet.FindNode("output")->dim, 7);
}

TEST(Xconfig, CountsTheParametersOfLstms) {
  const auto count = [](const std::string& layer) {
    return NumParameters(Build("input name=input dim=5\n" + layer + " name=l cell-dim=8\noutput name=output"));
  };
  for (const std::string speed : {"", "fast-"}) {
    EXPECT_EQ(count(speed + "lstm-layer"), 4 * 8 * (5 + 8 + 1) + 3 * 8);
    EXPECT_EQ(count(speed + "lstmp-layer dropout-proportion=0.1"), 4 * 8 * (5 + 2 + 1) + 3 * 8 + 4 * (8 + 1));
  }
}

TEST(Xconfig, PreparesForAnEstimatedTransformAndAddsToAModel) {
  const Workspace work;
  work.Write("a.xconfig",
             "input name=input dim=2\nfixed-affine-layer name=lda input=Append(-1,0,2) affine-transform-file=lda.mat\n"
             "relu-renorm-layer name=top dim=3\noutput-layer name=output dim=4\n");
  work.Run("nnet3-xconfig a.xconfig a");
  EXPECT_EQ(InputOf(ReadNnet(work.Path("a/init.raw")), "output"), "Append(Offset(input, -1), input, Offset(input, 2))");
  EXPECT_EQ(work.Read("a/vars"), "model_left_context=1\nmodel_right_context=2\n");
  work.Write("b.xconfig", "output-layer name=output input=top.renorm@3 dim=9\n");
  work.Run("nnet3-xconfig --existing-model=a/ref.raw b.xconfig a");
  EXPECT_EQ(work.Read("a/vars"), "model_left_context=0\nmodel_right_context=5\n");
  EXPECT_FALSE(work.Exists("a/init.config"));
}

TEST(Xconfig, NamesTheLineAndTheCause) {
  const auto error = [](const std::string& line) { return ErrorOf([&] { Build("input name=input dim=4\n" + line); }); };
  EXPECT_THAT(error("norm-opgru-layer name=a"), Mentions("net.xconfig:2", "Kaldi's norm-opgru-layer is not supported"));
  EXPECT_THAT(error("tdnf-layer name=a"), Mentions("not supported", "tdnnf-layer"));
  EXPECT_THAT(error("relu-layer name=a dimm=3"), Mentions("layer 'a'", "unknown key 'dimm'", "'dim'"));
  EXPECT_THAT(error("relu-layer name=a input=inptu"), Mentions("no earlier layer", "'input'"));
  EXPECT_THAT(error("relu-layer name=input"), Mentions("net.xconfig:2", "'input' too"));
  EXPECT_THAT(error("relu-layer name=a dim=$dim"), Mentions("dim=$dim", "integer"));
  EXPECT_THAT(error("relu-layer name=a input=Append(-1,0"), Mentions("unbalanced"));
  EXPECT_THAT(error("tdnnf-layer name=a dim=8 bottleneck-dim=2"), Mentions("bypass", "dimension 4"));
  EXPECT_THAT(error("stats-layer name=a config=mean(1:2)"), Mentions("mean+stddev(-99:3:9:99)"));
  EXPECT_THAT(error("relu-dropout-layer name=a dropout-proportion=2"), Mentions("net.xconfig:2", "dropout-proportion"));
  EXPECT_THAT(error("output-node name=a input=input"), Mentions("config line", "nnet3-init"));
}

TEST(Xconfig, NeverRunsTheNameOfAMatrixThatItWrites) {
  const Workspace work;
  work.Write("a.xconfig",
             "input name=input dim=2\nidct-layer name=a affine-transform-file=|cat>ran\noutput name=output\n");
  EXPECT_THAT(work.Try("nnet3-xconfig a.xconfig -").err, Mentions("cannot write", "|cat>ran"));
  EXPECT_FALSE(work.Exists("ran"));
}

}  // namespace
}  // namespace doppio::testing

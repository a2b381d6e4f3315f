#include "nnet3/xconfig/xconfig.h"

#include <cmath>
#include <stdexcept>

#include "io/file.h"
#include "nnet3/component/updatable-component.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"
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

Vector ParametersOf(const Nnet& nnet, const std::string& name) {
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (nnet.ComponentName(i) == name)
      return Download(dynamic_cast<const UpdatableComponent&>(nnet.component(i)).parameters());
  }
  throw std::invalid_argument("no component is called " + name);
}

// W x + b for one frame.
DoubleVector AffineOf(const Nnet& nnet, const std::string& name, const DoubleVector& x) {
  const Vector parameters = ParametersOf(nnet, name);
  const size_t rows = parameters.size() / (x.size() + 1);
  DoubleVector y(parameters.end() - static_cast<int64_t>(rows), parameters.end());
  for (size_t i = 0; i < rows * x.size(); ++i) y[i / x.size()] += parameters[i] * x[i % x.size()];
  return y;
}

// The equations of a GRU with 8 cells, frame by frame in double precision, with the layer's own parameters.
DoubleMatrix SlowGru(const Nnet& nnet, const std::string& kind, bool fast, const Matrix& input) {
  constexpr size_t kCells = 8;
  const bool plain = kind == "gru";
  const bool output_gate = kind.ends_with("opgru");
  const bool normalized = kind.starts_with("norm");
  const auto joined = [](DoubleVector a, const DoubleVector& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  };
  DoubleVector c(kCells);
  DoubleVector s(plain ? kCells : 2);
  DoubleVector outputs;
  for (int32_t t = 0; t < input.rows(); ++t) {
    const DoubleVector x(input.Row(t).begin(), input.Row(t).end());
    const auto gate = [&](const std::string& name) {
      DoubleVector open =
          AffineOf(nnet, fast ? "l.W_" + name + (plain ? ".xh" : ".xs") : "l.W_z.xs_" + name, joined(x, s));
      for (double& value : open) value = 1 / (1 + std::exp(-value));
      return open;
    };
    const DoubleVector z = gate("z");
    const DoubleVector second = gate(output_gate ? "o" : "r");
    for (size_t i = 0; i < s.size(); ++i) s[i] *= second[i];  // Only a reset gate goes on to use this.
    DoubleVector h = AffineOf(nnet, fast ? "l.W_hpart.x" : "l.W_h.UW", fast || output_gate ? x : joined(x, s));
    if (fast || output_gate) {
      const Vector w = ParametersOf(nnet, fast ? "l.gru_nonlin" : "l.W_h.UW_elementwise");
      for (size_t i = 0; i < w.size(); ++i)
        h[output_gate ? i : i / s.size()] += w[i] * (output_gate ? c[i] : s[i % s.size()]);
    }
    DoubleVector y(kCells);
    for (size_t i = 0; i < kCells; ++i) {
      c[i] = (1 - z[i]) * std::tanh(h[i]) + z[i] * c[i];
      y[i] = output_gate ? second[i] * c[i] : c[i];
    }
    const std::string fast_projection = output_gate ? "l.W_y.cdoto" : "l.W_y.c";
    if (!plain) y = AffineOf(nnet, fast ? fast_projection : "l.W_s.ys", y);
    const double rms = normalized ? std::hypot(y[0], y[1]) / std::sqrt(2) : 1;
    for (size_t i = 0; i < s.size(); ++i) s[i] = y[i] / rms;
    outputs.insert(outputs.end(), y.begin(), y.end());  // Batch norm without statistics changes nothing.
  }
  return {input.rows(), static_cast<int32_t>(outputs.size()) / input.rows(), outputs};
}

TEST(Xconfig, GrusFollowTheirEquations) {
  const Matrix input = GaussianMatrix(9, 5, 1);
  for (const std::string kind : {"gru", "pgru", "opgru", "norm-pgru", "norm-opgru"}) {
    for (const bool fast : {false, true}) {
      const std::string layer = fmt::format("{}{}-layer name=l cell-dim=8", fast ? "fast-" : "", kind);
      Nnet nnet = Build("input name=input dim=5\n" + layer + "\noutput name=output");
      PrepareForTest(nnet);
      EXPECT_LT(RelativeError(RunPasses(nnet, SameFrames(9), input).output, SlowGru(nnet, kind, fast, input)), 1e-5)
          << layer;
    }
  }
}

TEST(Xconfig, DropsOutAndRenormalizesInGrus) {
  const Nnet nnet = Build(R"(
      input name=input dim=5
      norm-opgru-layer name=a cell-dim=8 dropout-proportion=0.25 delay=-3
      fast-norm-pgru-layer name=b cell-dim=8 dropout-proportion=0 dropout-per-frame=false norm=batchrenorm
      output name=output)");
  EXPECT_THAT(Info(nnet),
              Mentions("name=a.z_t component=a.dropout input=a.z_predrop_t", "name=a.o_t component=a.dropout ",
                       "name=a.dropout type=DropoutComponent, dim=8, dropout-proportion=0.25, dropout-per-frame=true",
                       "name=b.dropout_r type=DropoutComponent, dim=2, dropout-proportion=0, dropout-per-frame=false",
                       "name=b.batchnorm type=BatchRenormComponent", "recurrence-interval=3"));
}

// With zero weights a block leaves only its bypass, and the average over heights can be worked out by hand.
TEST(Xconfig, ResidualBlocksPassTheirInputOn) {
  const Matrix input(1, 4, Vector{1, -2, 3, 6});
  const auto output = [&](const std::string& block) {
    Nnet nnet = Build(
        "input name=input dim=4\n" + block +
        " name=r height=2 num-filters=2 param-stddev=0\nchannel-average-layer name=mean dim=2\noutput name=output");
    PrepareForTest(nnet);
    return RunPasses(nnet, SameFrames(1), input).output;
  };
  for (const std::string keys : {"", " num-bottleneck-filters=1"}) {
    EXPECT_THAT(output("res-block" + keys).values(), ::testing::ElementsAre(2, 2));
    EXPECT_THAT(output("res-block bypass-source=relu" + keys).values(), ::testing::ElementsAre(2, 3));
    EXPECT_THAT(output("res2-block" + keys).values(), ::testing::ElementsAre(2, 3));
  }
}

TEST(Xconfig, CountsTheParametersOfBlocksAndSingleComponents) {
  const auto count = [](const std::string& layer) {
    return NumParameters(Build("input name=input dim=12\n" + layer + " name=l\noutput name=output"));
  };
  EXPECT_EQ(count("res-block height=4 num-filters=3"), 2 * 3 * (9 * 3 + 1));
  EXPECT_EQ(count("res-block height=4 num-filters=3 num-bottleneck-filters=2"),
            2 * (3 + 1) + 2 * (9 * 2 + 1) + 3 * (2 + 1));
  EXPECT_EQ(count("res2-block height-in=4 height-out=2 num-filters=5 time-period=2"),
            5 * (9 * 3 + 1) + 5 * (9 * 5 + 1) + 2 * 2 * 5 + 5 * (3 + 1));
  EXPECT_EQ(count("lstmb-layer cell-dim=8 bottleneck-dim=3"), 3 * (12 + 8) + 32 * 3 + 2 * 32 + 3 * 8);
  EXPECT_EQ(count("affine-layer dim=5"), 5 * (12 + 1));
  EXPECT_EQ(count("scale-component"), 12);
  EXPECT_EQ(count("offset-component"), 12);
  EXPECT_EQ(count("relu-batchnorm-noconv-layer height-in=4 height-out=4 num-filters-out=3"), 0);
}

TEST(Xconfig, RecoversMoreFilterbankBinsThanThereAreCepstra) {
  const auto transform = [](int32_t cepstra) {
    return Expand(fmt::format("input name=input dim={}\nidct-layer name=a dim=8", cepstra)).matrices.at(0).second;
  };
  const Matrix all = transform(8);
  const Matrix some = transform(3);
  ASSERT_EQ(some.rows(), 8);
  for (int32_t bin = 0; bin < 8; ++bin) {
    EXPECT_THAT(some.Row(bin), ::testing::ElementsAre(all(bin, 0), all(bin, 1), all(bin, 2), 0));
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
  EXPECT_THAT(error("norm-opgru-layer name=a"), Mentions("net.xconfig:2", "'cell-dim' is missing"));
  EXPECT_THAT(error("norm-gru-layer name=a"), Mentions("not supported", "norm-pgru-layer"));
  EXPECT_THAT(error("pgru-layer name=a cell-dim=8 dropout-proportion=0.1"),
              Mentions("unknown key 'dropout-proportion'"));
  EXPECT_THAT(error("res-block name=a height=3 num-filters=2"), Mentions("height=3", "dimension 4"));
  EXPECT_THAT(error("res-block name=a height=2 num-filters=2 bypass-source=conv"), Mentions("conv", "batchnorm"));
  EXPECT_THAT(error("res2-block name=a num-filters=2"), Mentions("'height' is missing"));
  EXPECT_THAT(error("res2-block name=a height-in=4 height-out=2 num-filters=2"), Mentions("time-period=1", "even"));
  EXPECT_THAT(error("channel-average-layer name=a dim=3"), Mentions("dim=3", "dimension 4"));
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

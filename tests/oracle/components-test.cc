// Each of Kaldi's component types on its own, between two affine layers.

#include <set>

#include "nnet3/component/registry.h"
#include "oracle/nnet-fixture.h"

namespace doppio::testing {
namespace {

struct Case {
  std::string type;
  int32_t input_dim = 24;
  int32_t output_dim = 24;
  std::string reader = "c";  // How the next layer reads it.
  std::string source = "in";
  std::string before = {};  // Further layers.
  double tolerance = 1e-3;
};

const std::vector<Case> kCases{
    {"Affine input-dim=24 output-dim=24"},
    {"BackpropTruncation dim=24 scale=0.8 clipping-threshold=0.5"},
    {"BatchNorm dim=24 block-dim=8"},
    {"BlockAffine input-dim=24 output-dim=18 num-blocks=3 bias-mean=0.5", 24, 18},
    {"ClipGradient dim=24 clipping-threshold=0.1"},
    {"Composite num-components=3 component1='type=NaturalGradientAffineComponent input-dim=24 output-dim=16 "
     "learning-rate=0.003' component2='type=TanhComponent dim=16' "
     "component3='type=RepeatedAffineComponent input-dim=16 output-dim=24 num-repeats=2'"},
    {"Constant output-dim=24 output-stddev=1", 24, 24, "Sum(c, in)", "c"},
    {"Constant output-dim=24 output-mean=1 is-updatable=false", 24, 24, "Sum(c, in)", "c"},
    {"ConstantFunction input-dim=24 output-dim=24 output-stddev=1 use-natural-gradient=false", 24, 24, "Sum(c, in)"},
    {"ConstantFunction input-dim=24 output-dim=24", 24, 24, "Sum(c, in)"},
    {"Convolution input-x-dim=3 input-y-dim=5 input-z-dim=2 filt-x-dim=2 filt-y-dim=3 filt-x-step=1 filt-y-step=2 "
     "num-filters=3",
     30, 12},
    {"Convolution input-x-dim=3 input-y-dim=5 input-z-dim=2 filt-x-dim=2 filt-y-dim=3 filt-x-step=1 filt-y-step=2 "
     "num-filters=3 input-vectorization-order=yzx",
     30, 12},
    {"Distribute input-dim=24 output-dim=8", 24, 16, "Append(ReplaceIndex(c, x, 2), c)"},
    {"Dropout dim=24 dropout-proportion=0"},
    {"DropoutMask output-dim=24 dropout-proportion=0", 24, 24, "Sum(c, in)", "c"},
    {"ElementwiseProduct input-dim=24 output-dim=12", 24, 12},
    {"FixedAffine input-dim=24 output-dim=6", 24, 6},
    {"FixedBias dim=24"},
    {"FixedScale dim=24"},
    {"GeneralDropout dim=24 dropout-proportion=0"},
    {"GruNonlinearity cell-dim=6 self-repair-scale=0", 24, 12},
    {"Linear input-dim=24 output-dim=24"},
    {"LogSoftmax dim=24"},
    {"LstmNonlinearity cell-dim=4", 20, 8},
    {"Maxpooling input-x-dim=3 input-y-dim=4 input-z-dim=2 pool-x-size=2 pool-y-size=2 pool-z-size=1 pool-x-step=1 "
     "pool-y-step=2 pool-z-step=1",
     24, 8},
    {"NaturalGradientAffine input-dim=24 output-dim=24"},
    {"NaturalGradientPerElementScale dim=24 param-stddev=0.5"},
    {"NaturalGradientRepeatedAffine input-dim=24 output-dim=24 num-repeats=2 bias-stddev=0.1"},
    {"NoOp dim=24"},
    {"Normalize dim=24"},
    {"OutputGruNonlinearity cell-dim=8 self-repair-scale=0", 24, 16},
    {"PerElementOffset dim=24 param-stddev=1"},
    {"PerElementOffset dim=24 block-dim=6 use-natural-gradient=false"},
    {"PerElementScale dim=24 param-stddev=0.5"},
    {"Permute column-map=2,0,1,5,4,3", 6, 6},
    {"Pnorm input-dim=24 output-dim=6", 24, 6},
    {"RectifiedLinear dim=24"},
    {"RepeatedAffine input-dim=24 output-dim=18 num-repeats=3", 24, 18},
    {"RestrictedAttention num-heads=2 key-dim=9 value-dim=3 num-left-inputs=4 num-right-inputs=3 time-stride=3 "
     "num-left-inputs-required=1 num-right-inputs-required=0",
     58, 22},
    {"RestrictedAttention key-dim=4 value-dim=12 num-left-inputs=1 num-right-inputs=2 output-context=false key-scale=1",
     24, 12},
    {"ScaleAndOffset dim=24 block-dim=12"},
    {"Sigmoid dim=24"},
    {"Softmax dim=24"},
    {"SpecAugmentTimeMask dim=24 zeroed-proportion=0"},
    {"StatisticsExtraction input-dim=6 output-period=3", 6, 13, "Round(c, 3)"},
    {"StatisticsPooling input-dim=13 left-context=5 right-context=3 output-stddevs=true", 6, 12, "c", "sums",
     Layer("sums", "StatisticsExtraction input-dim=6", "in")},
    {"SumBlock input-dim=24 output-dim=8 scale=0.5", 24, 8},
    {"SumGroup sizes=1,3,8,12", 24, 4},
    {"SumGroup input-dim=24 output-dim=8", 24, 8},
    {"Tanh dim=24"},
    {"Tdnn input-dim=24 output-dim=24 time-offsets=-2,1"},
    {"TimeHeightConvolution num-filters-in=4 num-filters-out=12 height-in=6 height-out=6 time-offsets=-1,0,1 "
     "height-offsets=-1,0,1 rank-in=8",
     24, 72},
    {"TimeHeightConvolution num-filters-in=10 num-filters-out=16 height-in=5 height-out=3 height-subsample-out=2 "
     "offsets=-12,0;0,-1;0,1;10,0;10,1 required-time-offsets=0 rank-in=6 num-minibatches-history=2 alpha-out=2",
     50, 48},
    // The default rank-in is above the number of filters, so rounding decides natural gradient's spare directions.
    {"TimeHeightConvolution num-filters-in=12 num-filters-out=16 height-in=4 height-out=4 time-offsets=-1,0,1 "
     "height-offsets=-1,0,1",
     48, 64, "c", "in", "", 5e-2},
    {"TimeHeightConvolution num-filters-in=4 num-filters-out=4 height-in=6 height-out=6 time-offsets=-1,0 "
     "height-offsets=0,1 init-unit=true bias-stddev=0.1 use-natural-gradient=false"},
};

class KaldisType : public AgainstKaldi, public ::testing::WithParamInterface<Case> {};

TEST_P(KaldisType, InitializesWritesTrainsAndComputesAlike) {
  const Case& c = GetParam();
  Init("input-node name=input dim=20\n" +
       Layer("in", fmt::format("Affine input-dim=20 output-dim={}", c.input_dim), "input") + c.before +
       Layer("c", c.type, c.source) +
       Layer("final", fmt::format("Affine input-dim={} output-dim=30", c.output_dim), c.reader) +
       Layer("log", "LogSoftmax dim=30", "final") + "output-node name=output input=log\n");
  CompareFiles();
  CompareInfoText("nnet3-info 0.raw");

  TdnnfShape{.strides = {7}}.WriteMinibatches(work_.Path("egs.ark"), 14, 12, 12);
  EXPECT_LT(TrainingError(""), c.tolerance);
  CompareInfoText("nnet3-info kaldi.raw");
  WriteFeatures(20);
  EXPECT_LT(OutputError("--frames-per-chunk=42 --extra-left-context=4", "ours.raw"), 1e-4);
  EXPECT_LT(OutputError("--frame-subsampling-factor=3", "kaldi.raw"), 1e-4);
}

INSTANTIATE_TEST_SUITE_P(Types, KaldisType, ::testing::ValuesIn(kCases), [](const auto& info) {
  return info.param.type.substr(0, info.param.type.find(' ')) + std::to_string(info.index);
});

// Kaldi's line leaves these settings out, or changes its form, when they have their defaults.
TEST_F(AgainstKaldi, InfoShowsTheSettingsThatAreOffByDefault) {
  std::string config = "input-node name=input dim=2\noutput-node name=output input=input\n";
  int32_t count = 0;
  for (const char* type : {
           ("AffineComponent input-dim=4 output-dim=3 orthonormal-constraint=1 learning-rate-factor=0.5 max-change=1 "
            "l2-regularize=0.1"),
           "LinearComponent input-dim=4 output-dim=3 orthonormal-constraint=-1 use-natural-gradient=false",
           ("TdnnComponent input-dim=1 output-dim=3 use-natural-gradient=false use-bias=false "
            "time-offsets=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17"),
           "NoOpComponent dim=3 backprop-scale=0.5",
           "NormalizeComponent dim=24 block-dim=6 add-log-stddev=true target-rms=0.5",
           "GeneralDropoutComponent dim=24 block-dim=6 time-period=3 continuous=true",
           "GeneralDropoutComponent dim=24 time-period=3 specaugment-max-proportion=0.3 specaugment-max-regions=2",
           "DropoutComponent dim=4 dropout-proportion=0.2 dropout-per-frame=true test-mode=true",
           "DropoutMaskComponent output-dim=3 continuous=true dropout-proportion=0.1",
           ("RectifiedLinearComponent dim=24 block-dim=6 self-repair-scale=0.01 self-repair-lower-threshold=0.1 "
            "self-repair-upper-threshold=0.8"),
           "ClipGradientComponent dim=24 self-repair-scale=0 norm-based-clipping=true",
           "BackpropTruncationComponent dim=2 scale=0.666667 clipping-threshold=1.2345 zeroing-threshold=2.3456",
           "LstmNonlinearityComponent cell-dim=4 use-dropout=true",
           "PermuteComponent column-map=1,0,2,3,4",
           "ScaleAndOffsetComponent dim=4",
       }) {
    config += fmt::format("component name=c{} type={}\n", count++, type);
  }
  Init(config);
  work_.Run(
      "nnet3-copy --binary=false 0.raw - | sed 's/<NumZeroingBoundaries> 0/<NumZeroingBoundaries> 5774100.5/' "
      ">edited.raw");
  CompareInfoText("nnet3-info edited.raw");
}

TEST_F(AgainstKaldi, AmInfoShowsAModelWithAndWithoutPriors) {
  Init(TdnnfShape{}.Config());
  WriteMonophones();
  work_.RunKaldi("nnet3-am-init mono.mdl 0.raw 0.mdl; echo [ $(seq 30) ] | nnet3-am-adjust-priors 0.mdl - priors.mdl");
  CompareInfoText("nnet3-am-info 0.mdl");
  CompareInfoText("nnet3-am-info priors.mdl");
}

TEST(KaldisTypes, AllHaveACase) {
  std::set<std::string> tested;
  for (const Case& c : kCases) tested.insert(c.type.substr(0, c.type.find(' ')) + "Component");
  EXPECT_EQ(tested.size(), 46);
  for (const ComponentFactory& factory : ComponentTypes()) {
    EXPECT_NE(tested.contains(std::string(factory.type)), factory.summary.ends_with("not in Kaldi")) << factory.type;
  }
}

}  // namespace
}  // namespace doppio::testing

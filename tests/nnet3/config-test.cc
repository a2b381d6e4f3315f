#include "base/text.h"
#include "nnet3/model/edits.h"
#include "nnet3/model/operations.h"
#include "nnet3/plan/time-context.h"
#include "support/expect.h"
#include "support/networks.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

TEST(Descriptor, IsStoredInNormalForm) {
  for (const auto& [typed, normal] : std::vector<std::pair<std::string, std::string>>{
           {"Failover(Append(p,q),Append(r,s))", "Append(Failover(p, r), Failover(q, s))"},
           {"IfDefined(Append(a,Append(b,c)))", "Append(IfDefined(a), IfDefined(b), IfDefined(c))"},
           {"Offset(IfDefined(a),-1)", "IfDefined(Offset(a, -1))"},
           {"Offset( Offset(Sum(a),1) ,-1)", "a"},
           {"Sum(a,b,c)", "Sum(a, Sum(b, c))"},
           {"Scale(2,Sum(Offset(a,1,2),Scale(0.33333333,b)))", "Sum(Offset(Scale(2, a), 1, 2), Scale(0.666667, b))"},
           {"Round(Switch(a,ReplaceIndex(b,x,0)),3)", "Round(Switch(a, ReplaceIndex(b, x, 0)), 3)"}}) {
    EXPECT_EQ(nnet3::ToString(nnet3::ParseDescriptor(typed)), normal);
  }
}

std::string Nested(int32_t depth) {
  std::string text;
  for (int32_t i = 0; i < depth; ++i) text += "Append(";
  return text + "input" + std::string(depth, ')');
}

TEST(Config, IsReadHoweverItWasSaved) {
  const std::string clean = Serialized(OneComponent("Tdnn input-dim=2 output-dim=3 time-offsets=-1,0", 2));
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string config = fmt::format(
        "\xEF\xBB\xBF# r\u00E9seau\u00A0{0}  input-node\tname = input   dim= 2 # comment{0} {0}"
        "component type='TdnnComponent' name=c time-offsets=-1, 0 input-dim =2 output-dim=3 input-dim=2{0}"
        "component-node input={1} name=\"c\" component=c{0}output-node name=output input=c",
        end, Nested(200));
    EXPECT_EQ(Serialized(NnetFromConfigText(config)), clean);
  }
}

TEST(Config, EachMistakeIsNamedWithItsLine) {
  const std::string affine = "component name=a type=AffineComponent ";
  const std::string convolution =
      "component name=a type=TimeHeightConvolutionComponent num-filters-in=1 num-filters-out=2 height-in=3 "
      "height-out=3 time-offsets=-1,0 ";
  const std::string no_op = "component name=a type=NoOpComponent dim=2\ncomponent-node name=a component=a input=";
  const std::string output = "output-node name=output input=";
  for (const auto& [lines, message] : std::vector<std::pair<std::string, std::string>>{
           {"compnent name=a", "unknown kind of line 'compnent'. Did you mean 'component'?"},
           {"component name=a type=affinecomponent", "Did you mean 'AffineComponent'?"},
           {"relu-batchnorm-layer name=a dim=3", "is xconfig"},
           {affine + "input_dim=2 output-dim=2", "unknown key 'input_dim'. Did you mean 'input-dim'?"},
           {affine + "output-dim=2", "the key 'input-dim' is missing"},
           {affine + "input-dim=13.0 output-dim=2", "input-dim=13.0: the value is not a valid integer"},
           {affine + "input-dim=2 output-dim=2 max-change=0,75", "max-change=0,75: the value is not a finite number"},
           {affine + "input-dim=2 output-dim=2 bias-stddev=nan", "bias-stddev=nan"},
           {affine + "input-dim=2 output-dim=2 learning-rate=-1",
            "learning-rate=-1 is out of range; it must be at least 0"},
           {affine + "input-dim=9000000 output-dim=9000000", "324 TB of memory"},
           {affine + "input-dim=2\u00A0output-dim=2", "no-break space (U+00A0) at column 50"},
           {affine + "input-dim=2 \\", "cannot be continued"},
           {affine + "matrix=missing.mat", "missing.mat: No such file"},
           {"component name=a type=DropoutComponent dim=2 dropout-proportion=50", "at least 0 and at most 1"},
           {"component name=a type=BatchNormComponent dim=2 test-mode=yes", "not true or false"},
           {"component name=a type=BatchNormComponent dim=2 test-mode=true epsilon 0.1", "not true or false"},
           {"component name=a type=BatchNormComponent dim=2 test-mode=true,epsilon=0.1", "not true or false"},
           {"input-node name=input dim=3", "the node 'input' is defined twice"},
           {"input-node name=caf\u00E9 dim=3", "U+00E9"},
           {"dim-range-node name=r input-node=input dim-offset=1 dim=2", "past the dimension 2 of 'input'"},
           {output + "inptu", "there is no node called 'inptu'. Did you mean 'input'?"},
           {output + "input objective=quadratc", "Did you mean 'quadratic'?"},
           {output + "append(input, input)", "Did you mean 'Append'?"},
           {output + "Append(input, Offset(input, 1)", "column 31, but found the end; the brackets are unbalanced"},
           {output + "Append(-1, 0, 1)", "xconfig's shorthand"},
           {output + "Sum(input, Const(1, 3))", "dimensions 2 and 3"},
           {output + "Round(input, 0)", "a period from 1"},
           {output + "Offset(input, 100000000)", "a time offset from -10000 to 10000"},
           {output + "Offset(Offset(input, -6000), -6000)", "add up to 12000"},
           {output + "Scale(1e30, Scale(1e30, input))", "scales multiply to more than"},
           {output + Nested(100000), "limit of 1000"},
           {no_op + "Append(input, input)", "has dimension 4 (2 + 2), but component 'a' (config:2) takes 2"},
           {no_op + "Sum(input, IfDefined(a))", "the cycle through a has no time offset"},
           {no_op + "Sum(input, Offset(a, -1))", "put IfDefined"},
           {no_op + "Sum(input, IfDefined(Offset(a, -2)), IfDefined(Offset(a, 3)))", "offsets that cancel"},
           {convolution + "height-offsets=0,9", "the height offset 9 lies outside the input"},
           {convolution + "height-offsets=0,2147483647", "the height offset 2147483647 is beyond the limit"},
           {"component name=a type=RepeatedAffineComponent input-dim=100000 output-dim=100000 num-repeats=100000",
            "100000 blocks, and the limit is 65536"},
           {convolution + "height-offsets=1", "output height 2 sees nothing"},
           {convolution + "height-offsets=0 required-time-offsets=1", "subset of the time offsets -1,0"},
           {convolution + "offsets=0,0", "give either 'offsets'"},
           {"component name=a type=RestrictedAttentionComponent key-dim=2 value-dim=2 num-left-inputs=1 "
            "num-right-inputs=0 num-right-inputs-required=1",
            "but there are 1 and 0"},
           {"component name=a type=CompositeComponent num-components=2 component1='type=TanhComponent dim=2' "
            "component2='type=TanhComponent dim=3'",
            "part 2 takes dimension 3"},
           {"component name=a type=CompositeComponent num-components=1 component1='type=BatchNormComponent dim=2'",
            "not in test mode"},
           {"component name=a type=SumGroupComponent sizes=2:0", "sizes has '0'"},
           {no_op + "Sum(IfDefined(input), IfDefined(Offset(a, -1)))", "never ends"}}) {
    const std::string config = "input-node name=input dim=2\n" + lines;
    const std::string location = fmt::format("config:{}: ", std::count(config.begin(), config.end(), '\n') + 1);
    EXPECT_THAT(ErrorOf([&] { NnetFromConfigText(config); }),
                ::testing::AllOf(::testing::StartsWith(location), Mentions(message)));
  }
}

TEST(Config, SizesThatMultiplyAreRefusedBeforeTheyAreAllocated) {
  const auto convolution = [](int32_t filters, int32_t offsets) {
    return ErrorOf([&] {
      OneComponent(fmt::format("TimeHeightConvolution num-filters-in={0} num-filters-out={0} height-in=1 height-out=1 "
                               "init-unit=true time-offsets={1} height-offsets={1}",
                               filters, Join(nnet3::Times(0, offsets), ",")),
                   filters);
    });
  };
  EXPECT_THAT(convolution(1 << 24, 1 << 8), Mentions("2^30 parameters"));  // 2^64 weights, which is 0 in an int64_t.
  EXPECT_THAT(convolution(1, 100000), Mentions("time and height offsets", "100000 x 100000"));

  Nnet repeated = OneComponent("RepeatedAffine input-dim=16777216 output-dim=16777216 num-repeats=65536", 1 << 24);
  EXPECT_THAT(ErrorOf([&] { ConvertRepeatedToBlock(repeated); }), Mentions("16777216 x 256", "2^30 parameters"));
}

TEST(Config, OffsetsFromAFileMustFitTheBlockDim) {
  const Workspace workspace;
  const std::string keys = "PerElementOffset dim=4 vector=" + workspace.Write("offsets.vec", "[ 1 2 ]");
  EXPECT_EQ(RunPasses(OneComponent(keys + " block-dim=2", 4), SameFrames(1), Matrix(1, 4)).output,
            Matrix(1, 4, Vector{1, 2, 1, 2}));
  EXPECT_THAT(ErrorOf([&] { OneComponent(keys + " block-dim=4", 4); }), Mentions("has 2 values, but block-dim=4"));
}

TEST(Config, AddsToAnExistingNetwork) {
  Nnet nnet = OneComponent("Tanh dim=2", 2);
  ApplyConfig(ParseConfigText(Layer("d", "Sigmoid dim=2", "c") +
                                  "component name=c type=NoOpComponent dim=2\noutput-node name=output input=d",
                              "more"),
              0, nnet);
  EXPECT_EQ(nnet.component(0).Type(), "NoOpComponent");
  EXPECT_EQ(nnet.ComponentName(1), "d");
  EXPECT_EQ(nnet3::ToString(nnet.nodes().back()), "output-node name=output input=d objective=linear");
  EXPECT_EQ(nnet.nodes().size(), 4);
}

TEST(Context, IsTheWorstOverPhasesAndIgnoresOptionalInputs) {
  for (const auto& [descriptor, left, right] : {std::tuple{"Offset(input, 2)", 0, 2},
                                                {"Append(Offset(input, -700), IfDefined(Offset(input, 9)))", 700, 0},
                                                {"Offset(Round(input, 4), -1)", 4, 0}}) {
    const nnet3::TimeContext context = nnet3::ComputeContext(
        NnetFromConfigText(fmt::format("input-node name=input dim=1\noutput-node name=output input={}", descriptor)));
    EXPECT_EQ(std::pair(context.left, context.right), std::pair(left, right)) << descriptor;
  }
}

}  // namespace
}  // namespace doppio::testing

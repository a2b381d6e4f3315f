// Whole networks in bf16 and int8, and compiled for inference, against the same in plain fp32.

#include "cudamatrix/activations.h"
#include "nnet3/infer/inference.h"
#include "nnet3/model/folding.h"
#include "nnet3/model/operations.h"
#include "nnet3/naive-network.h"
#include "support/context.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

template <typename Work>
auto In(Precision precision, const Work& work) {
  Context context = CurrentContext();
  context.precision = precision;
  const ContextScope scope(context);
  return work();
}

// Gives the normalizations statistics other than 0 and 1.
Nnet WithStatistics(const std::string& config, const nnet3::Request& request) {
  Nnet nnet = NnetFromConfigText(config, 1);
  const auto frames = static_cast<int32_t>(request.inputs[0].times.size());
  RunPasses(nnet, request, GaussianMatrix(8 * frames, nnet.InputDim("input"), 9), {},
            {.learner = &nnet, .store_stats = true, .update_running_stats = true});
  return nnet;
}

nnet3::Request Subsampled(const TdnnfShape& shape, int32_t outputs) {
  return {.inputs = {{"input", nnet3::Times(-shape.Context(), 3 * outputs + 2 * shape.Context())}},
          .outputs = {{"output", nnet3::Times(0, outputs, 3)}}};
}

TEST(Bf16Plans, StoreHalfAsMuchAndFollowFp32) {
  const TdnnfShape shape{.dropout = "GeneralDropout continuous=true dropout-proportion=0.2"};
  const Nnet nnet = NnetFromConfigText(shape.Config(), 1);
  nnet3::Request request = Subsampled(shape, 20);
  const Matrix input = GaussianMatrix(4 * static_cast<int32_t>(request.inputs[0].times.size()), 20, 1);
  const Matrix deriv = GaussianMatrix(4 * 20, shape.classes, 2);
  std::vector<nnet3::SequenceEnd> unequal(4, {request.inputs[0].times.back(), 57});
  unequal[2] = {request.inputs[0].times.back() - 30, 27};
  for (const std::vector<nnet3::SequenceEnd>& ends : {std::vector<nnet3::SequenceEnd>(), unequal}) {
    const auto run = [&] { return RunPasses(nnet, request, input, deriv, {}, ends); };
    request.recompute_above = 1 << 30;
    const PassResult exact = run();
    const PassResult rounded = In(Precision::kBf16Emulated, run);
    EXPECT_GT(RelativeError(rounded.output, exact.output), 1e-4);
    EXPECT_LT(RelativeError(rounded.output, exact.output), 0.02);
    EXPECT_LT(RelativeError(rounded.gradient, exact.gradient), 0.2);  // A few rectifiers change sides.
    request.recompute_above = 0;
    EXPECT_EQ(In(Precision::kBf16Emulated, run).gradient, rounded.gradient);
  }
  request.gradient = request.outputs[0].deriv = true;
  EXPECT_LT(static_cast<double>(nnet3::MakePlan(nnet, request, 4, ElementType::kBf16).workspace_size),
            0.6 * static_cast<double>(nnet3::MakePlan(nnet, request, 4).workspace_size));
}

// Without rectifiers to change sides, the derivatives are as close as the values.
TEST(Bf16Plans, TakeAnyDescriptor) {
  const std::string config =
      "input-node name=input dim=8\n" +
      Layer("a", "Affine input-dim=16 output-dim=12", "Append(input, Offset(input, 1))") +
      "dim-range-node name=even input-node=a dim-offset=2 dim=6\n" +
      Layer("b", "Affine input-dim=18 output-dim=12", "Append(Scale(0.5, even), ReplaceIndex(a, t, 0))") +
      Layer("n", "BatchNorm dim=12", "b") + Layer("s", "NoOp dim=12", "Sum(n, Offset(a, -1))") +
      Layer("r", "Affine input-dim=24 output-dim=12 param-stddev=0.1", "Append(s, IfDefined(Offset(r, -2)))") +
      Layer("c", "Affine input-dim=14 output-dim=6", "Append(Sum(r, Const(1, 12)), Const(2, 2))") +
      "dim-range-node name=odd input-node=c dim-offset=1 dim=4\n" +
      Layer("d", "Affine input-dim=4 output-dim=5", "odd") + "output-node name=output input=d\n";
  const Nnet nnet = NnetFromConfigText(config, 1);
  const nnet3::Request request{.inputs = {{"input", nnet3::Times(-1, 14)}},
                               .outputs = {{"output", nnet3::Times(0, 12)}}};
  const auto run = [&] { return RunPasses(nnet, request, GaussianMatrix(14 * 3, 8, 1), GaussianMatrix(12 * 3, 5, 2)); };
  const PassResult exact = run();
  const PassResult rounded = In(Precision::kBf16Emulated, run);
  EXPECT_THAT(ToString(nnet, nnet3::MakePlan(nnet, request, 3, ElementType::kBf16)),
              ::testing::ContainsRegex(" h[0-9]"));
  EXPECT_LT(RelativeError(rounded.output, exact.output), 0.02);
  EXPECT_LT(RelativeError(rounded.input_deriv, exact.input_deriv), 0.02);
  EXPECT_LT(RelativeError(rounded.gradient, exact.gradient), 0.02);
}

TEST(Bf16Plans, OtherKernelsRefuseTheType) {
  CuVector storage(4);
  const CuSubMatrix halves(storage.View().data(), {1, 1, 8}, 4, 4, ElementType::kBf16);
  EXPECT_THAT(ErrorOf([&] { Activate(Activation::kTanh, halves, halves); }), Mentions("Activate", "bf16"));
}

TEST(Epilogues, AreInThePlanOnlyWithFusion) {
  const TdnnfShape shape;
  const Nnet nnet = NnetFromConfigText(shape.Config(), 1);
  nnet3::Request request = Subsampled(shape, 20);
  EXPECT_THAT(ToString(nnet, nnet3::MakePlan(nnet, request)), ::testing::ContainsRegex("fused-product +f3.affine"));
  request.fuse = false;
  EXPECT_THAT(ToString(nnet, nnet3::MakePlan(nnet, request)), ::testing::Not(Mentions("fused")));
}

TEST(Epilogues, GiveWhatSeparatePassesDoInTrainingAndInTest) {
  const TdnnfShape shape{.nonlinearity = "RectifiedLinear", .dropout = "GeneralDropout"};
  nnet3::Request request = Subsampled(shape, 50);
  Nnet nnet = WithStatistics(shape.Config(), request);
  const Matrix input = GaussianMatrix(3 * static_cast<int32_t>(request.inputs[0].times.size()), 20, 1);
  for (const int count : {1, 3}) {
    const ScopedThreads threads(count);
    for (const bool test : {false, true}) {
      SetBatchNormTestMode(test, nnet);
      request.fuse = false;
      const Matrix separate = RunPasses(nnet, request, input).output;
      request.fuse = true;
      EXPECT_LT(RelativeError(RunPasses(nnet, request, input).output, separate), 1e-5);
    }
  }
}

std::vector<std::string> NodeNames(const Nnet& nnet) {
  std::vector<std::string> names;
  for (const nnet3::Node& node : nnet.nodes()) names.push_back(node.name);
  return names;
}

TEST(Folding, MergesWhatFollowsALayerAndChangesNoOutput) {
  const std::string config =
      "input-node name=input dim=6\n" +
      Layer("lda", "FixedAffine input-dim=12 output-dim=12", "Append(Offset(input, -1), input)") +
      Layer("norm", "BatchNorm dim=12 block-dim=6 target-rms=0.5", "lda") +
      Layer("wide", "Affine input-dim=12 output-dim=40", "norm") +
      Layer("drop", "Dropout dim=40 dropout-proportion=0.25", "wide") +
      Layer("relu", "RectifiedLinear dim=40", "drop") + Layer("after", "BatchNorm dim=40", "relu") +
      Layer("thin", "Tdnn input-dim=40 output-dim=4 time-offsets=0,2 use-bias=false", "after") +
      Layer("scale", "PerElementScale dim=4 param-mean=2 param-stddev=1", "thin") +
      Layer("offset", "PerElementOffset dim=4 param-stddev=1", "scale") +
      Layer("shared", "Affine input-dim=4 output-dim=40", "offset") + Layer("renorm", "BatchRenorm dim=40", "shared") +
      Layer("last", "Affine input-dim=40 output-dim=5", "Sum(renorm, shared)") +
      Layer("shifted", "BatchNorm dim=5", "Offset(last, 1)") + "output-node name=output input=shifted\n";
  const nnet3::Request request{.inputs = {{"input", nnet3::Times(-1, 14)}},
                               .outputs = {{"output", nnet3::Times(0, 10)}}};
  Nnet nnet = WithStatistics(config, request);
  Nnet compiled = nnet;
  PrepareForTest(nnet);
  nnet3::CompileForInference(compiled);
  EXPECT_THAT(NodeNames(compiled), ::testing::ElementsAre("input", "drop", "relu", "after", "offset", "shared",
                                                          "renorm", "last", "shifted", "output"));
  const Matrix input = GaussianMatrix(2 * 14, 6, 1);
  EXPECT_LT(RelativeError(RunPasses(compiled, request, input).output, RunPasses(nnet, request, input).output), 1e-5);
}

TEST(Folding, ChangesNoOutputOfRandomNetworks) {
  int compared = 0;
  for (int32_t seed = 0; seed < 150; ++seed) {
    const NaiveNetwork network = NaiveNetwork::Generate(seed, false);
    const nnet3::Request request{.inputs = {{"input", nnet3::Times(-9, 26)}},
                                 .outputs = {{"output", nnet3::Times(0, 8)}}};
    Nnet nnet;
    if (ErrorOf([&] { nnet = WithStatistics(network.Config(), request); }) != "no error") continue;
    Nnet compiled = nnet;
    PrepareForTest(nnet);
    nnet3::CompileForInference(compiled);
    const Matrix input = GaussianMatrix(26, network.dim, seed);
    EXPECT_LT(RelativeError(RunPasses(compiled, request, input).output, RunPasses(nnet, request, input).output), 1e-4)
        << network.Config();
    compared += compiled.nodes().size() < nnet.nodes().size() ? 1 : 0;
  }
  EXPECT_GT(compared, 0);
}

TEST(CpuInt8Networks, FollowFp32AndGiveTheSameBitsHoweverTheyAreRun) {
  const TdnnfShape shape{.dim = 128, .bottleneck = 32};
  Nnet nnet = WithStatistics(shape.Config(), Subsampled(shape, 20));
  nnet3::CompileForInference(nnet);
  const nnet3::Inference inference(nnet, {.acoustic_scale = 1, .frame_subsampling_factor = 3});
  const auto run = [&] { return inference.Compute(GaussianMatrix(400, 20, 1)); };
  const Matrix exact = run();
  const Matrix quantized = In(Precision::kInt8, run);
  EXPECT_GT(RelativeError(quantized, exact), 1e-4);
  EXPECT_LT(RelativeError(quantized, exact), 0.03);
  const ScopedThreads threads(3);
  EXPECT_EQ(In(Precision::kInt8, run), quantized);
  EXPECT_EQ(run(), exact);
}

TEST(CpuInt8Networks, LeaveLayersOnFeaturesAndStatisticsInFp32) {
  const Nnet nnet = NnetFromConfigText(
      "input-node name=input dim=16\ninput-node name=ivector dim=16\n" + Layer("norm", "BatchNorm dim=16", "input") +
          Layer("first", "Affine input-dim=16 output-dim=16", "norm") +
          Layer("relu", "RectifiedLinear dim=16", "first") +
          Layer("hidden", "Affine input-dim=16 output-dim=16", "relu") +
          Layer("adapted", "Affine input-dim=32 output-dim=16", "Append(hidden, ReplaceIndex(ivector, t, 0))") +
          Layer("tanh", "Tanh dim=16", "adapted") +
          Layer("sums", "StatisticsExtraction input-dim=16 include-variance=false", "tanh") +
          Layer("pool", "StatisticsPooling input-dim=17 left-context=5 right-context=5 output-stddevs=false", "sums") +
          Layer("pooled", "Affine input-dim=16 output-dim=16", "pool") + "output-node name=output input=pooled\n",
      1);
  const nnet3::FrozenNnet frozen(nnet);
  std::vector<std::string> sensitive;
  nnet.ForEach<UpdatableComponent>([&](int32_t i, const UpdatableComponent&) {
    if (frozen.IsSensitive(i)) sensitive.push_back(nnet.ComponentName(i));
  });
  EXPECT_THAT(sensitive, ::testing::ElementsAre("first", "adapted", "pooled"));
}

}  // namespace
}  // namespace doppio::testing

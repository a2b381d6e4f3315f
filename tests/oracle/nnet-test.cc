// Networks against Kaldi's: initial models, files in both directions, outputs and training steps.

#include "oracle/nnet-fixture.h"

namespace doppio::testing {
namespace {

// Each of Kaldi's types that we have, with a descriptor of each kind.
std::string Zoo() {
  return "input-node name=input dim=20\ninput-node name=ivector dim=3\n" +
         Layer("fixed", "FixedAffine input-dim=43 output-dim=12",
               "Append(Offset(input, -2), input, ReplaceIndex(ivector, t, 0))") +
         Layer("normalize", "Normalize dim=12 block-dim=4 add-log-stddev=true target-rms=0.5", "fixed") +
         Layer("affine", "Affine input-dim=27 output-dim=12 learning-rate-factor=0.5",
               "Append(normalize, IfDefined(Offset(tanh, -2)))") +
         Layer("tanh", "Tanh dim=12 self-repair-lower-threshold=0.3", "affine") +
         "dim-range-node name=half input-node=tanh dim-offset=3 dim=6\n" +
         Layer("permute", "Permute column-map=5,3,4,0,1,2", "Switch(half, Offset(half, 1))") +
         Layer("extract", "StatisticsExtraction input-dim=6 output-period=3", "permute") +
         Layer("pool",
               "StatisticsPooling input-dim=13 input-period=3 left-context=9 right-context=6 output-stddevs=true "
               "num-log-count-features=1",
               "extract") +
         Layer("tdnn", "Tdnn input-dim=19 output-dim=24 time-offsets=-1,2 rank-out=6 rank-in=6",
               "Append(Round(pool, 3), half)") +
         Layer("sigmoid", "Sigmoid dim=24", "Sum(tdnn, Const(0.5, 24))") +
         Layer("norm", "BatchNorm dim=24 block-dim=8 target-rms=2",
               "Failover(Sum(sigmoid, Offset(sigmoid, 4)), Scale(2, tdnn))") +
         Layer("drop", "Dropout dim=24 dropout-proportion=0", "norm") +
         Layer("general", "GeneralDropout dim=24 dropout-proportion=0 continuous=true time-period=5", "drop") +
         Layer("mask", "SpecAugmentTimeMask dim=24 zeroed-proportion=0", "general") +
         Layer("noop", "NoOp dim=24 backprop-scale=0.5", "mask") + Layer("relu", "RectifiedLinear dim=24", "noop") +
         Layer("linear", "Linear input-dim=24 output-dim=16 rank-in=4 rank-out=4 use-natural-gradient=false", "relu") +
         Layer("soft", "Softmax dim=16", "linear") +
         Layer("final", "NaturalGradientAffine input-dim=16 output-dim=30 rank-in=4 rank-out=5", "soft") +
         Layer("log", "LogSoftmax dim=30", "final") + "output-node name=output input=log\n";
}

TEST_F(AgainstKaldi, EveryTypeInitializesWritesTrainsAndComputesAlike) {
  Init(Zoo());
  CompareFiles();
  const std::string structure = "nnet3-info 0.raw | grep -v '^component name'";
  EXPECT_EQ(work_.Run(structure).out, work_.RunKaldi(structure).out);

  WriteFeatures(20);
  WriteTable<Matrix>("ark:" + work_.Path("ivectors.ark"),
                     {{"a", GaussianMatrix(1, 3, 4)}, {"b", GaussianMatrix(5, 3, 5)}, {"c", GaussianMatrix(22, 3, 6)}});
  std::string labels = "c";
  for (int32_t t = 0; t < 211; ++t) labels += fmt::format(" [ {} 1 ]", t * 7 % 30);
  work_.Write("labels.txt", labels + "\n");
  const std::string ivectors = "--online-ivectors=ark:ivectors.ark --online-ivector-period=10 ";
  work_.Run("nnet3-get-egs " + ivectors +
            "--num-pdfs=30 --num-frames=6 --left-context=12 --right-context=11 ark:feats.ark ark:labels.txt ark:- |"
            "nnet3-merge-egs --minibatch-size=5 ark:- ark:once.ark; cat once.ark once.ark > egs.ark");
  EXPECT_LT(TrainingError(""), 1e-3);
  work_.Run("nnet3-copy --edits='set-dropout-proportion proportion=0.2' ours.raw ours.raw");
  for (const std::string flags :
       {"", "--frames-per-chunk=17 --frame-subsampling-factor=3 --extra-left-context=7 --extra-right-context=2",
        "--extra-left-context=9 --extra-left-context-initial=0 --extra-right-context-final=5 --acoustic-scale=0.5"}) {
    EXPECT_LT(OutputError(ivectors + flags, "ours.raw"), 1e-4) << flags;
  }
  EXPECT_LT(OutputError(ivectors + "--apply-exp=true", "kaldi.raw"), 1e-4);
}

// Rounding grows from step to step, the faster the deeper the network and the higher the rate: at 0.002, Kaldi's own
// 13-layer result changes completely with the BLAS kernel. There are more classes than natural gradient's largest rank,
// or rounding would choose its spare directions.
TEST_F(AgainstKaldi, SubsampledTdnnfOfSeveralShapes) {
  for (TdnnfShape shape :
       {TdnnfShape{.strides = {1}}, TdnnfShape{.strides = {1, 3}, .dim = 48, .bottleneck = 48},
        TdnnfShape{.strides = {2, 1, 3}, .dim = 130, .bottleneck = 21, .nonlinearity = "Tanh"},
        TdnnfShape{
            .strides = {1, 1, 1, 0, 3, 3, 3, 3, 3, 3, 3, 3}, .dim = 96, .bottleneck = 48, .nonlinearity = "Tanh"}}) {
    shape.classes = 120;
    shape.trained_keys =
        fmt::format("l2-regularize=0.01 max-change=0.75 learning-rate={}", shape.strides.size() > 3 ? 1e-4 : 1e-3);
    Init(shape.Config());
    shape.WriteMinibatches(work_.Path("egs.ark"), 16, 12, 11);
    EXPECT_LT(TrainingError(""), 1e-3) << shape.strides.size();
    WriteFeatures(20);
    EXPECT_LT(OutputError("--frame-subsampling-factor=3", "ours.raw"), 1e-4);
  }
}

TEST_F(AgainstKaldi, SharedComponents) {
  const TdnnfShape shape{.strides = {1}};
  shape.WriteMinibatches(work_.Path("egs.ark"), 12, 8, 10);
  for (const std::string type : {"Tdnn time-offsets=-1,1", "NaturalGradientAffine"}) {
    Init("input-node name=input dim=20\n" + Layer("a", type + " input-dim=20 output-dim=20", "input") +
         Layer("b", "Tanh dim=20", "a") + "component-node name=again component=a input=b\n" +
         Layer("c", "Affine input-dim=20 output-dim=30", "again") + Layer("d", "LogSoftmax dim=30", "c") +
         "output-node name=output input=d");
    EXPECT_LT(TrainingError(""), 1e-3) << type;
  }
}

TEST_F(AgainstKaldi, EveryPartOfTheUpdate) {
  const TdnnfShape shape{.strides = {1, 3}, .nonlinearity = "Tanh"};
  Init(shape.Config());
  shape.WriteMinibatches(work_.Path("egs.ark"), 14, 8, 10);
  for (const std::string flags :
       {"--momentum=0.5 --l2-regularize-factor=0.25", "--backstitch-training-scale=0.3 --max-param-change=0.1",
        "--batchnorm-stats-scale=0.5 --max-param-change=0"}) {
    EXPECT_LT(TrainingError(flags), 1e-3) << flags;
    const std::string ours = work_.Run("nnet3-compute-prob ours.raw ark:egs.ark").err;
    const std::string theirs = work_.RunKaldi("nnet3-compute-prob kaldi.raw ark:egs.ark").err;
    EXPECT_THAT(NumbersAfter(ours, "for 'output' is "),
                ::testing::Pointwise(::testing::DoubleNear(1e-4), NumbersAfter(theirs, "for 'output' is ")));
  }
}

TEST_F(AgainstKaldi, SelfRepairAndTheSemiOrthogonalConstraint) {
  for (const auto& [nonlinearity, constraint] :
       {std::pair{"RectifiedLinear self-repair-lower-threshold=0.4 self-repair-upper-threshold=0.6", -1.0},
        {"Sigmoid self-repair-lower-threshold=0.2", 1.0},
        {"Tanh self-repair-lower-threshold=0.5", -1.0}}) {
    const TdnnfShape shape{.strides = {1},
                           .nonlinearity = std::string(nonlinearity) + " self-repair-scale=0.01",
                           .linear_keys = fmt::format("orthonormal-constraint={}", constraint)};
    Init(shape.Config());
    shape.WriteMinibatches(work_.Path("egs.ark"), 12, 8, 10);
    EXPECT_LT(TrainingError("", 0, "self-repair,constraint"), 1e-3) << nonlinearity;
    EXPECT_LT(TrainingError("", 1, "self-repair,stats"), 1e-3) << nonlinearity;
  }
}

TEST_F(AgainstKaldi, AveragingCombiningAndProgress) {
  const TdnnfShape shape{.strides = {1}};
  Init(shape.Config());
  shape.WriteMinibatches(work_.Path("egs.ark"), 4, 8, 10);
  WriteFeatures(20);
  work_.Run("for i in 0 1 2; do nnet3-train $i.raw ark:egs.ark $((i + 1)).raw; done");
  for (const std::string command :
       {"nnet3-average --weights=1:2:5 1.raw 2.raw 3.raw", "nnet3-combine 1.raw 3.raw 2.raw ark:egs.ark",
        "nnet3-copy --scale=0.9 --learning-rate=0.1 2.raw"}) {
    work_.Run(command + " ours.raw; nnet3-compute ours.raw ark:feats.ark ark:ours.ark");
    work_.RunKaldi(command + " kaldi.raw; nnet3-compute kaldi.raw ark:feats.ark ark:kaldi.ark");
    EXPECT_LT(RelativeError(ReadTable<Matrix>("ark:" + work_.Path("ours.ark"))["c"],
                            ReadTable<Matrix>("ark:" + work_.Path("kaldi.ark"))["c"]),
              1e-5)
        << command;
  }
  const std::string progress = "nnet3-show-progress 1.raw 2.raw 2>&1 | grep -E 'arameter (diff|matr)'";
  const DoubleVector theirs = NumbersAfter(work_.RunKaldi(progress).out, " first:");
  EXPECT_EQ(theirs.size(), 3);
  EXPECT_LT(RelativeError(NumbersAfter(work_.Run(progress).out, " first:"), theirs), 1e-4);
}

TEST_F(AgainstKaldi, TheBenchmarkNetworkAfterALittleTraining) {
  const std::string config = SharedPath("bench/tdnnf-4m.config");
  if (config.empty()) GTEST_SKIP() << "the folder of reference data is missing";
  const std::string features = SharedPath("kaldi-fixtures/an4-ce/feats4.ark");
  work_.Run(fmt::format(
      "nnet3-init {} 0.raw; nnet3-get-egs --num-pdfs=2048 --num-frames=20 --left-context=28 --right-context=28 ark:{} "
      "'ark:gunzip -c {} | ali-to-post ark:- ark:- |' ark:- | nnet3-merge-egs --minibatch-size=4 ark:- ark:egs.ark;"
      "nnet3-train 0.raw ark:egs.ark 1.raw; nnet3-copy --binary=false 1.raw 1.txt",
      config, features, SharedPath("kaldi-fixtures/an4-ce/pdf_ali.txt.gz")));
  std::map<std::string, Matrix> utterances = ReadTable<Matrix>("ark:" + features);
  utterances.erase(utterances.begin());
  WriteTable("ark:" + work_.Path("feats.ark"), utterances);
  EXPECT_LT(OutputError("--frame-subsampling-factor=3", "1.raw"), 1e-4);
  EXPECT_LT(OutputError("", "1.txt"), 1e-4);
}

}  // namespace
}  // namespace doppio::testing

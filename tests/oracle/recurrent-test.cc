// Recurrent networks, unequal lengths and exported models against Kaldi.

#include "support/recurrent.h"

#include "oracle/nnet-fixture.h"

namespace doppio::testing {
namespace {

class Recurrent : public AgainstKaldi {
 protected:
  // Chunks of 12 outputs with 8 frames of context on each side.
  void WriteChunks() const {
    TdnnfShape{.strides = {7}}.WriteMinibatches(work_.Path("egs.ark"), 14, 12, 12);
    WriteFeatures(20);
  }

  // The self-repair coin always comes up heads.
  void CompareAll(const std::string& config) const {
    Init(config);
    CompareFiles();
    WriteChunks();
    for (const std::string flags : {"--optimization.min-deriv-time=-3 --optimization.max-deriv-time-relative=2",
                                    "--optimization.min-deriv-time=4 --optimization.max-deriv-time=25", ""}) {
      EXPECT_LT(TrainingError(flags, 1, "self-repair,stats"), 1e-3) << flags;
    }
    EXPECT_LT(OutputError("--frames-per-chunk=40 --extra-left-context=6 --extra-right-context=5", "ours.raw"), 1e-4);
    EXPECT_LT(OutputError("--frame-subsampling-factor=3", "kaldi.raw"), 1e-4);
  }

  // The numbers after `lead` in the lines of some components, as we and Kaldi each show our own trained models.
  void CompareInfo(const std::string& type, const std::string& lead, double tolerance) const {
    const DoubleVector theirs = NumbersAfter(work_.RunKaldi("nnet3-info kaldi.raw | grep type=" + type).out, lead);
    ASSERT_FALSE(theirs.empty());
    EXPECT_LT(RelativeError(NumbersAfter(work_.Run("nnet3-info ours.raw | grep type=" + type).out, lead), theirs),
              tolerance)
        << type << " " << lead;
  }

  // Our output from the model, against Kaldi's from its export.
  double ExportError(const std::string& flags, const std::string& model) const {
    work_.Run(fmt::format("nnet3-compute {0} {1} ark:feats.ark ark:ours.ark; nnet3-copy --export-kaldi {1} export.raw",
                          flags, model));
    return OutputsAgainst(flags, "export.raw");
  }

  double OutputsAgainst(const std::string& flags, const std::string& kaldi_model) const {
    work_.RunKaldi(fmt::format("nnet3-compute --use-gpu=no --frames-per-chunk=300 {} {} ark:feats.ark ark:kaldi.ark",
                               flags, kaldi_model));
    const auto theirs = ReadTable<Matrix>("ark:" + work_.Path("kaldi.ark"));
    EXPECT_EQ(theirs.size(), 3);
    return Noted("output", WorstError(ReadTable<Matrix>("ark:" + work_.Path("ours.ark")), theirs));
  }

  // Whole utterances of 30 to 69 frames, in minibatches of unequal lengths.
  void WriteUtterances(int32_t context) const {
    std::map<std::string, Matrix> features;
    std::string labels;
    for (int32_t i = 0; i < 120; ++i) {
      const std::string key = fmt::format("u{:03}", i);
      features[key] = GaussianMatrix(30 + i * 7 % 40, 20, i);
      labels += key;
      for (int32_t t = 0; t < features[key].rows(); t += 3) labels += fmt::format(" [ {} 1 ]", (i + t * 7) % 30);
      labels += "\n";
    }
    WriteTable("ark:" + work_.Path("train.ark"), features);
    work_.Write("labels.txt", labels);
    work_.Run(
        fmt::format("nnet3-get-egs --num-pdfs=30 --num-frames=-1 --frame-subsampling-factor=3 --left-context={0} "
                    "--right-context={0} ark:train.ark ark:labels.txt ark:- |"
                    "nnet3-merge-egs --max-padding=0.5 --minibatch-size=12 ark:- ark:egs.ark",
                    context));
  }
};

TEST_F(Recurrent, Lstmp) {
  const RecurrentLayer first{.name = "a",
                             .input = "front",
                             .cell_keys = "self-repair-scale=0.01 sigmoid-self-repair-threshold=0.2",
                             .clip_keys = "scale=0.9 clipping-threshold=0.3 zeroing-threshold=0.2 zeroing-interval=7"};
  const RecurrentLayer second{.name = "b", .input = "a", .delay = -3, .dropout = true};
  CompareAll(RecurrentNetwork(first.Lstmp() + second.Lstmp(), "b"));
  CompareInfo("LstmNonlinearity", "), mean=", 0.01);
  CompareInfo("LstmNonlinearity", "self-repaired-proportion=", 0.05);
  CompareInfo("BackpropTruncation", "clipped-proportion=", 0.05);
  CompareInfo("BackpropTruncation", "zeroed-proportion=", 0.05);
  work_.Run("nnet3-copy --edits='set-dropout-proportion proportion=0.2' ours.raw ours.raw");
  EXPECT_LT(OutputError("", "ours.raw"), 1e-4);
}

TEST_F(Recurrent, PeepholesOfFourCells) {
  CompareAll(RecurrentNetwork(
      RecurrentLayer{.name = "a", .input = "front", .cell_keys = "self-repair-scale=0.01", .cells = 4}.Lstmp(),
      "Sum(a, front)"));
}

TEST_F(Recurrent, Blstmp) { CompareAll(BlstmpNetwork(false)); }

TEST_F(Recurrent, LstmOfElementaryComponents) {
  for (const std::string keys :
       {"clipping-threshold=0.1", "norm-based-clipping=true clipping-threshold=0.4 self-repair-scale=0"}) {
    CompareAll(
        RecurrentNetwork(RecurrentLayer{.name = "a", .input = "front", .clip_keys = keys}.ElementaryLstm(), "a"));
  }
  CompareInfo("ClipGradient", "clipped-proportion=", 0.05);
}

TEST_F(Recurrent, ClipGradientRepairsItself) {
  Init(RecurrentNetwork(
      RecurrentLayer{.name = "a",
                     .input = "front",
                     .clip_keys = "norm-based-clipping=true clipping-threshold=0.01 self-repair-target=0.1 "
                                  "self-repair-scale=0.2"}
          .ElementaryLstm(),
      "a"));
  WriteChunks();
  EXPECT_LT(TrainingError("--max-param-change=0", 1, "self-repair,stats"), 1e-3);
}

TEST_F(Recurrent, Gru) {
  const RecurrentLayer layer{"a", "front", -1, "self-repair-threshold=0.5 self-repair-scale=0.01"};
  for (const bool projected : {false, true}) CompareAll(RecurrentNetwork(layer.Gru(projected), "a"));
  CompareInfo("GruNonlinearity", "), mean=", 0.01);
}

TEST_F(Recurrent, OutputGru) {
  const RecurrentLayer layer{"a", "front", -3, "self-repair-threshold=0.7 self-repair-scale=0.01"};
  CompareAll(RecurrentNetwork(layer.OutputGru(), "a"));
  CompareInfo("OutputGruNonlinearity", "), mean=", 0.01);
}

TEST_F(Recurrent, UnequalLengthsTrainAsInKaldi) {
  Init(
      RecurrentNetwork(RecurrentLayer{"a", "front", 1}.Gru(true) + RecurrentLayer{"b", "a", -1}.ElementaryLstm(), "b"));
  WriteUtterances(2);
  EXPECT_LT(TrainingError("", 1, "self-repair,stats"), 1e-3);
}

TEST_F(Recurrent, TwoReversalsAreKaldisBackwardRecurrence) {
  WriteFeatures(20);
  for (const int32_t delay : {1, 3}) {
    Init(BlstmpNetwork(true, delay));
    work_.Write("offset.config", BlstmpNetwork(false, delay));
    work_.RunKaldi("nnet3-init --srand=3 offset.config offset.raw");
    for (const std::string flags :
         {"", "--frame-subsampling-factor=3 --extra-left-context=4 --extra-right-context=2"}) {
      work_.Run("nnet3-compute " + flags + " 0.raw ark:feats.ark ark:ours.ark");
      EXPECT_LT(OutputsAgainst(flags, "offset.raw"), 1e-4) << delay << flags;
    }
  }
}

TEST_F(Recurrent, KaldiRunsAnExportedNetwork) {
  Init(RecurrentNetwork(Layer("far", "NoOp dim=20", "Sum(front, Const(3000, 20))") +
                            Layer("steep", "BatchRenorm dim=20 block-dim=10 target-rms=2", "far") +
                            Layer("mask", "SpecAugment dim=20", "steep") +
                            RecurrentLayer{.name = "back", .input = "mask", .dropout = true}.ReversedLstmp() +
                            Layer("norm", "BatchRenorm dim=20 block-dim=5 target-rms=0.5 epsilon=0.1", "back") +
                            Layer("scale", "FixedScale dim=20", "norm") + Layer("bias", "FixedBias dim=20", "scale"),
                        "Append(Offset(bias, -1), bias)", 40));
  WriteUtterances(2);
  WriteFeatures(20);
  work_.Run("nnet3-train 0.raw ark:egs.ark 1.raw");
  EXPECT_LT(ExportError("", "1.raw"), 1e-4);
  EXPECT_LT(ExportError("--frame-subsampling-factor=3", "1.raw"), 1e-4);
  EXPECT_THAT(work_.RunKaldi("nnet3-info export.raw").out,
              Mentions("name=steep type=FixedScale", "name=steep.bias type=FixedBias", "name=norm type=BatchNorm",
                       "name=mask type=NoOp", "IfDefined(Offset(back.inner.r_trunc, 1))"));
}

TEST_F(Recurrent, KaldiRunsAnExportedAcousticModel) {
  Init(TdnnfShape{.norm = "BatchRenorm", .front = "SpecAugment"}.Config());
  WriteUtterances(6);
  WriteFeatures(20);
  WriteMonophones();
  work_.Run(
      "nnet3-train 0.raw ark:egs.ark 1.raw; nnet3-am-init tree topo 1.raw 1.mdl;"
      "nnet3-am-copy --export-kaldi 1.mdl export.mdl; nnet3-compute 1.mdl ark:feats.ark ark:ours.ark");
  work_.RunKaldi("nnet3-am-copy export.mdl again.mdl");
  EXPECT_LT(OutputsAgainst("", "again.mdl"), 1e-4);
}

}  // namespace
}  // namespace doppio::testing

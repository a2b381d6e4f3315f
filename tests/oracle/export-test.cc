// What nnet3-export writes, in the real Vosk, Kaldi and ONNX Runtime.

#include <iostream>

#include "fit/train/recipe.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/published.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

class Exported : public ::testing::Test {
 protected:
  std::string RunPython(const std::string& arguments) const {
    return work_
        .Run(fmt::format("\"$({} oracle {})/python\" {} {}", SourcePath("tools/install-python.sh"),
                         SourcePath("tests/oracle/requirements.txt"), SourcePath("tests/oracle/run_exported.py"),
                         arguments))
        .out;
  }

  std::string DecodeInKaldi(const std::string& folder) const {
    constexpr std::string_view kDecode =
        R"(online2-wav-nnet3-latgen-faster --config={0}/conf/online.conf --word-symbol-table={0}/graph/words.txt \
             {0}/final.mdl {0}/graph/HCLG.fst ark:spk2utt scp:test/wav.scp ark:/dev/null 2>&1 |
           sed -n 's/ $//; /^test/p' | sort)";
    return work_.RunKaldi(fmt::format(kDecode, folder)).out;
  }

  // The worst relative difference from nnet3-compute, over lengths with every remainder.
  double OnnxError(const std::string& model, int32_t dim, int32_t factor, bool ivectors = false) const {
    std::map<std::string, Matrix> features;
    std::string vectors;
    for (const int32_t frames : {1, 2, 3, 4, 41, 150}) {
      features[std::to_string(frames)] = GaussianMatrix(frames, dim, frames);
      vectors += fmt::format("{} [ {} -1 0.5 ]\n", frames, frames % 3);
    }
    WriteTable("ark,t:" + work_.Path("features"), features);
    work_.Write("ivectors", vectors);
    work_.Run(
        fmt::format("nnet3-export --frame-subsampling-factor={0} {1} net.onnx; nnet3-compute --use-gpu=no "
                    "--frame-subsampling-factor={0} {2} {1} ark:features ark:ours",
                    factor, model, ivectors ? "--ivectors=ark:ivectors" : ""));
    work_.Write("theirs", RunPython(fmt::format("onnx net.onnx features {}", ivectors ? "ivectors" : "")));
    const auto theirs = ReadTable<Matrix>("ark:" + work_.Path("theirs"));
    const double worst = WorstError(theirs, ReadTable<Matrix>("ark:" + work_.Path("ours")));
    std::cout << "ONNX Runtime differs by " << worst << "\n";
    return worst;
  }

  Workspace work_;
};

TEST_F(Exported, RunsInVoskAndOnnxRuntime) {
  WriteToneCorpus(work_, "train", 60, 1);
  WriteToneCorpus(work_, "test", 10, 2);
  work_.Run(kFitTones + "--num-epochs=15 train model; nnet3-export model vosk; nnet3-export model vosk");
  EXPECT_EQ(RunPython("vosk vosk test/wav.scp"), work_.Read("test/text"));
  EXPECT_THAT(RunPython(R"(vosk vosk test/wav.scp '["cab be"]')"),
              ::testing::AllOf(Mentions(" cab", " be"), ::testing::Not(Mentions(" dec"))));
  work_.Run("nnet3-export --static-graph model vosk");
  EXPECT_EQ(RunPython("vosk vosk test/wav.scp"), work_.Read("test/text"));
  EXPECT_LT(OnnxError("model/final.mdl", 40, 3), 1e-4);
  EXPECT_THAT(work_.Try("nnet3-export model train").err, Mentions("not an earlier export"));
}

// The network that nnet3-fit chooses for a few minutes, and the one for hours of speech.
TEST_F(Exported, TheDefaultNetworksRunInVoskKaldiAndOnnxRuntime) {
  WriteToneCorpus(work_, "train", 60, 1);
  WriteToneCorpus(work_, "test", 10, 2);
  work_.Run("awk '{ print $1, $1 }' test/wav.scp >spk2utt");
  work_.Write("hours.xconfig", fit::Recipe(fit::FitOptions(), 5, 3, 0).xconfig);
  for (const std::string network : {"", "--network=hours.xconfig"}) {
    SCOPED_TRACE(network);
    work_.Run("rm -rf model; nnet3-fit --num-epochs=15 --conditions=0 --frames-per-minibatch=600 " + network +
              " train model; nnet3-export model vosk; nnet3-export --format=kaldi model kaldi");
    const std::string ours = work_.Run("nnet3-transcribe model test").out;
    EXPECT_THAT(ours, Mentions(" cab", " be"));
    EXPECT_EQ(RunPython("vosk vosk test/wav.scp"), ours);
    EXPECT_EQ(DecodeInKaldi("kaldi"), ours);
    EXPECT_LT(OnnxError("model/final.mdl", 40, 3), 1e-4);
  }
}

TEST_F(Exported, ANodeAtSeveralScalesRunsInKaldi) {
  WriteTable("ark:" + work_.Path("features"), std::map<std::string, Matrix>{{"a", GaussianMatrix(30, 6, 1)}});
  const auto error_of = [&](const std::string& layers, const std::string& flags) {
    work_.Write("net.xconfig", "input name=input dim=6\n" + layers + "\noutput name=output input=delta.differences");
    work_.Run("nnet3-xconfig net.xconfig - | nnet3-init - ours.raw; nnet3-copy " + flags + " ours.raw net.raw");
    work_.Run("nnet3-compute --use-gpu=no ours.raw ark:features ark:ours");
    work_.RunKaldi("nnet3-compute --use-gpu=no net.raw ark:features ark:theirs");
    return WorstError(ReadTable<Matrix>("ark:" + work_.Path("theirs")), ReadTable<Matrix>("ark:" + work_.Path("ours")));
  };
  EXPECT_LT(error_of("delta-layer name=delta", ""), 1e-4);
  for (const char* layers : {"delta-layer name=delta input=Append(-1, 1)",
                             "dim-range-component name=part dim=3 dim-offset=2\ndelta-layer name=delta",
                             "no-op-component name=delta.differences input=Sum(Scale(2, input@-1), input, Scale(2, "
                             "input@1), Scale(-3, input))"}) {
    EXPECT_LT(error_of(layers, "--export-kaldi"), 1e-4) << layers;
  }
}

TEST_F(Exported, AConstantThatKaldiCannotRunIsRefused) {
  work_.Write("net.config",
              "input-node name=input dim=2\n"
              "output-node name=output input=Sum(input, Failover(Offset(input, -1), Const(1, 2)))\n");
  work_.Run("nnet3-init net.config net.raw");
  EXPECT_THAT(work_.Try("nnet3-copy --export-kaldi net.raw -").err, Mentions("'output'", "Kaldi cannot run Failover"));
  WriteTable("ark:" + work_.Path("features"), std::map<std::string, Matrix>{{"a", GaussianMatrix(30, 2, 1)}});
  EXPECT_EQ(work_.RunKaldi("nnet3-compute --use-gpu=no net.raw ark:features ark:/dev/null || echo refused").out,
            "refused\n");
}

TEST_F(Exported, ATunedModelWithIvectorsRunsInVoskAndKaldi) {
  WriteVoskModel(work_);
  work_.Run(R"(nnet3-export own ahead; cp -r vosk/ivector ahead; cp vosk/am/final.mdl ahead/am; rm ahead/am/tree
               nnet3-fit --init=ahead --num-epochs=1 --conditions=0 train tuned
               nnet3-export tuned for-vosk; nnet3-export --format=kaldi tuned for-kaldi)");
  EXPECT_EQ(RunPython("vosk for-vosk test/wav.scp"), work_.Read("test/text"));
  EXPECT_EQ(DecodeInKaldi("for-kaldi"), work_.Read("test/text"));
}

TEST_F(Exported, KaldisModelRunsInOnnxRuntime) {
  const std::string model = SharedPath("kaldi-fixtures/an4-chain/final.mdl");
  if (model.empty()) GTEST_SKIP() << "needs the reference data";
  EXPECT_LT(OnnxError(model, 40, 3), 1e-4);
}

TEST_F(Exported, ConvolutionsIvectorsAndOddOffsetsRunInOnnxRuntime) {
  work_.Write("net.xconfig", R"(
      input name=ivector dim=3
      input name=input dim=8
      idct-layer name=idct
      linear-component name=speaker dim=16 input=ReplaceIndex(ivector, t, 0)
      combine-feature-maps-layer name=maps input=Append(idct, speaker) num-filters1=1 num-filters2=2 height=8
      conv-relu-layer name=cnn1 height-in=8 height-out=8 time-offsets=-1,0,1 height-offsets=-1,0,1 num-filters-out=4 bias-stddev=1
      conv-relu-renorm-layer name=cnn2 height-in=8 height-out=3 height-subsample-out=2 time-offsets=-2,2 height-offsets=0,2 num-filters-out=5
      dim-range-component name=part dim=6 dim-offset=2
      relu-renorm-layer name=a input=Append(-4, Sum(part@2, Const(0.5, 6)), Const(1, 2)) dim=9 add-log-stddev=true
      sigmoid-so-dropout-layer name=b input=Append(Scale(-2, a@4), input@-7, ReplaceIndex(ivector, t, 0)) dim=7
      tanh-layer name=c
      output-layer name=output dim=5 param-stddev=1 output-delay=2)");
  work_.Run("nnet3-xconfig net.xconfig - | nnet3-init - net.raw");
  for (const int32_t factor : {1, 4}) EXPECT_LT(OnnxError("net.raw", 8, factor, true), 1e-4);
}

}  // namespace
}  // namespace doppio::testing

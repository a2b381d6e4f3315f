// --use-gpu and its companions, on machines of every kind.

#include "gpu/fixture.h"
#include "support/mpi.h"
#include "support/networks.h"
#include "support/tones.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class GpuTools : public OnEmulator {
 protected:
  void SetUp() override {
    OnEmulator::SetUp();
    if (IsSkipped()) return;
    const TdnnfShape shape{.strides = {1}, .dim = 48, .bottleneck = 4, .classes = 4};
    folder_.Write("config", shape.Config());
    shape.WriteMinibatches(folder_.Path("egs"), 2, 4, 4);
    folder_.Run("nnet3-init config 0.raw");
  }

  CommandResult Train(const std::string& machine, const std::string& options = "") const {
    return folder_.Try(fmt::format("XDG_CACHE_HOME=$PWD {} nnet3-train {} 0.raw ark:egs 1.raw", machine, options));
  }

  void ExpectError(const CommandResult& result, const std::string& cause) const {
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.Errors(), ::testing::ElementsAre(Mentions(cause)));
    EXPECT_FALSE(folder_.Exists("1.raw"));
  }

  Workspace folder_;
};

TEST_F(GpuTools, TestTheCardOnceAndReportEachLayer) {
  const CommandResult first = Train("");
  EXPECT_EQ(first.status, 0) << first.err;
  EXPECT_THAT(first.err, Mentions("passed its self-test", "Using GPU 0: Emulated card", "Layer f0.linear: forward"));
  EXPECT_THAT(Train("").err, ::testing::AllOf(Mentions("Using GPU 0"), ::testing::Not(Mentions("self-test"))));
  EXPECT_THAT(Train("DOPPIO_EMULATED_CARDS=900").err, Mentions("passed its self-test"));
  EXPECT_THAT(Train("", "--use-gpu=no").err, ::testing::Not(Mentions("GPU")));
}

TEST_F(GpuTools, AWrongResultStopsTheJob) {
  ExpectError(Train("DOPPIO_EMULATED_FAULT=gemm"), "self-test: the GPU's result for AffineForward differs");
  ExpectError(Train("DOPPIO_EMULATED_FAULT=gemm"), "self-test");  // A failure is not remembered as a pass.
  if (!HasCudnn()) return;
  ExpectError(Train("DOPPIO_EMULATED_FAULT=convolution"), "--cudnn=false avoids");
  EXPECT_EQ(Train("DOPPIO_EMULATED_FAULT=convolution", "--cudnn=false").status, 0);
}

TEST_F(GpuTools, DoWithoutCudnnUnlessItIsDemanded) {
  const CommandResult result = Train("DOPPIO_CUDNN_LIBRARY=none");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, Mentions("no cuDNN", "on GEMMs"));
  folder_.Run("rm 1.raw");
  ExpectError(Train("DOPPIO_CUDNN_LIBRARY=none", "--cudnn=true"), "cuDNN");
}

TEST_F(GpuTools, NoCardMeansTheCpu) {
  for (const char* option : {"--use-gpu=yes", "--use-gpu=wait"}) {
    const CommandResult result = Train("DOPPIO_EMULATED_CARDS=", option);
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.err, Mentions("Using the CPU, since there is no GPU"));
  }
  EXPECT_EQ(folder_.Try("DOPPIO_EMULATED_CARDS= cuda-gpu-available").status, 1);
  EXPECT_EQ(folder_.Try("DOPPIO_EMULATED_CARDS= cuda-compiled").status, 0);
  EXPECT_EQ(folder_.Try("cuda-gpu-available").status, 0);
}

TEST_F(GpuTools, ACardThatFailsIsAnErrorUnlessOptional) {
  ExpectError(Train("DOPPIO_EMULATED_CARDS=broken"), "the GPU failed in cudaSetDevice");
  ExpectError(Train("DOPPIO_EMULATED_CARDS=old"), "compute capability 8.0");
  ExpectError(Train("DOPPIO_EMULATED_CARDS=busy,busy"), "--use-gpu=wait");
  ExpectError(Train("DOPPIO_EMULATED_CARDS=1"), "out of GPU memory");
  ExpectError(Train("", "--cuda-device=1"), "there is no GPU 1");
  ExpectError(Train("DOPPIO_CUDA_MODULE=$PWD/config"), "cannot load the CUDA back end");
  const CommandResult optional = Train("DOPPIO_EMULATED_CARDS=broken", "--use-gpu=optional");
  EXPECT_EQ(optional.status, 0);
  EXPECT_THAT(optional.err, Mentions("WARNING", "Using the CPU"));
}

TEST_F(GpuTools, ChooseAmongCards) {
  EXPECT_THAT(Train("DOPPIO_EMULATED_CARDS=100,busy,900,old,300").err, Mentions("Using GPU 2"));
  const CommandResult chosen = Train("DOPPIO_EMULATED_CARDS=900,100", "--cuda-device=1 --num-threads=3");
  EXPECT_EQ(chosen.status, 0) << chosen.err;
  EXPECT_THAT(chosen.err, Mentions("Using GPU 1"));
  EXPECT_THAT(Train("DOPPIO_EMULATED_CARDS=busy-once", "--use-gpu=wait").err, Mentions("Waiting", "Using GPU 0"));
}

TEST_F(GpuTools, KaldisTf32FlagIsThePrecision) {
  const auto model = [&](const std::string& options) {
    Train("", options);
    return folder_.Read("1.raw");
  };
  EXPECT_TRUE(model("--cuda-use-tf32-compute=true") == model("--precision=tf32"));
  EXPECT_FALSE(model("--cuda-use-tf32-compute=true") == model(""));
}

TEST_F(GpuTools, RanksWithCardsTrainAsRanksWithout) {
  if (!HaveMpi(folder_)) GTEST_SKIP() << "it needs Open MPI";
  for (const char* mode : {"allreduce", "average"}) {
    const auto change = [&](const char* use_gpu) {
      const CommandResult result = Train("DOPPIO_EMULATED_CARDS=900,900 " + Mpirun(2),
                                         fmt::format("--distributed={} --use-gpu={}", mode, use_gpu));
      if (result.status != 0) Fail("{}", result.err);
      EXPECT_EQ(result.err.find("Using GPU 0") != std::string::npos, use_gpu[0] == 'y');
      return ParameterChange(ReadNnet(folder_.Path("0.raw")), ReadNnet(folder_.Path("1.raw")));
    };
    Vector on_cards;
    const std::string error = ErrorOf([&] { on_cards = change("yes"); });
    if (error.find("need NCCL") != std::string::npos) GTEST_SKIP() << "it needs NCCL";
    ASSERT_EQ(error, "no error");
    EXPECT_LT(RelativeError(on_cards, change("no")), 1e-2) << mode;
  }
}

TEST_F(GpuTools, FitAndTranscribeRunOnTheCard) {
  WriteToneCorpus(folder_, "train", 12, 1);
  EXPECT_THAT(folder_.Run(kFitTones + "--num-epochs=2 train model").err, Mentions("Emulated card"));
  const CommandResult on_card = folder_.Run("nnet3-transcribe --use-gpu=yes model train");
  EXPECT_THAT(on_card.err, Mentions("Emulated card"));
  EXPECT_EQ(on_card.out, folder_.Run("nnet3-transcribe --use-gpu=no model train").out);
  const CommandResult batched = folder_.Run("nnet3-transcribe --use-gpu=yes --num-threads=3 --verbose=4 model train");
  EXPECT_EQ(batched.out, on_card.out);
  EXPECT_THAT(batched.err, Mentions("Batch 'forward': 12 jobs"));
}

TEST(Tools, LinkNoCudaLibrary) {
  const CommandResult loaded = Workspace().Run("LD_DEBUG=files cuda-compiled");
  EXPECT_THAT(loaded.err, Mentions("libdoppio.so"));
  EXPECT_THAT(loaded.err, ::testing::Not(::testing::ContainsRegex("file=[^ ]*libcu(da|blas|dnn)")));
}

}  // namespace
}  // namespace doppio::testing

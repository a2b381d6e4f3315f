// TDNN layers on cuDNN and on GEMMs, against the CPU, and the choice between the two.

#include "gpu/fixture.h"
#include "support/data.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

struct TdnnCase {
  std::string offsets = "-1,0,1";
  int32_t subsampling = 1;
  int32_t frames = 9;
  int32_t sequences = 17;

  PassResult Run() const {
    const Nnet nnet = OneComponent("Tdnn input-dim=52 output-dim=20 time-offsets=" + offsets, 52);
    const int32_t input_frames = frames * subsampling + 12;
    return RunPasses(nnet,
                     {.inputs = {{"input", nnet3::Times(-6, input_frames)}},
                      .outputs = {{"output", nnet3::Times(0, frames, subsampling)}}},
                     GaussianMatrix(input_frames * sequences, 52, 1), GaussianMatrix(frames * sequences, 20, 2));
  }
};

double WorstError(const PassResult& found, const PassResult& expected) {
  return std::max({RelativeError(found.output, expected.output), RelativeError(found.input_deriv, expected.input_deriv),
                   RelativeError(found.gradient, expected.gradient)});
}

template <typename Base>
class WithCudnn : public Base {
 protected:
  void SetUp() override {
    Base::SetUp();
    if (!this->IsSkipped() && !this->HasCudnn()) GTEST_SKIP() << "this build has no cuDNN";
  }

  // Returns how many convolutions ran.
  int64_t Check(const TdnnCase& layer, GpuOptions options) {
    const PassResult expected = Base::OnCpu([&] { return layer.Run(); });
    this->gpu_->Configure(options);
    const int64_t before = this->gpu_->Counts().convolutions;
    EXPECT_LT(WorstError(layer.Run(), expected), 1e-5);
    return this->gpu_->Counts().convolutions - before;
  }

  void ExpectPaths(bool on_cudnn, const std::string& reason) {
    EXPECT_EQ(this->gpu_->Paths().size(), 3);
    for (const cudamatrix::LayerPath& path : this->gpu_->Paths()) {
      EXPECT_EQ(path.layer, "c");
      EXPECT_EQ(path.on_cudnn, on_cudnn) << path.product;
      EXPECT_THAT(path.reason, Mentions(reason));
    }
  }
};

using Cudnn = WithCudnn<OnGpu>;

TEST_F(Cudnn, RunsAllThreePassesOfEvenlySpacedLayers) {
  for (const TdnnCase& layer :
       std::vector<TdnnCase>{{}, {"-3,0"}, {"0,3", 3}, {"-1,0", 3}, {"-4,-2,0,2,4", 2}, {"2,0,-2"}, {"0,1", 1, 9, 1}}) {
    SCOPED_TRACE(fmt::format("{} / {}", layer.offsets, layer.subsampling));
    const emulator::Controls before = emulator_ != nullptr ? *emulator_ : emulator::Controls();
    EXPECT_EQ(Check(layer, {.cudnn = CudnnUse::kAlways}), 3);
    ExpectPaths(true, "cudnn=true");
    for (int pass = 0; emulator_ != nullptr && pass < 3; ++pass) {
      EXPECT_EQ(emulator_->convolutions[pass], before.convolutions[pass] + 1);
    }
    EXPECT_EQ(Check(layer, {.cudnn = CudnnUse::kNever}), 0);
    ExpectPaths(false, "cudnn=false");
    Check(layer, {});
    EXPECT_THAT(gpu_->Paths().at(0).reason, Mentions("cuDNN took"));
  }
}

TEST_F(Cudnn, LeavesOtherLayersToGemms) {
  for (const char* offsets : {"-3,0,1", "0,-1,1"}) {
    EXPECT_EQ(Check({offsets}, {.cudnn = CudnnUse::kAlways}), 0);
    ExpectPaths(false, "not evenly spaced");
  }
}

TEST_F(Cudnn, LowerPrecisionsReachBothLibraries) {
  const TdnnCase layer{.frames = 32, .sequences = 32};
  const PassResult expected = OnCpu([&] { return layer.Run(); });
  for (const auto& [precision, most] : {std::pair{Precision::kTf32, 2e-3}, {Precision::kBf16, 1e-2}}) {
    for (const CudnnUse cudnn : {CudnnUse::kNever, CudnnUse::kAlways}) {
      TestContext().precision = precision;
      gpu_->Configure({.cudnn = cudnn});
      const double error = WorstError(layer.Run(), expected);
      EXPECT_LT(error, most);
      if (emulator_ != nullptr) {  // The real libraries are free to ignore the permission.
        EXPECT_GT(error, precision == Precision::kBf16 && cudnn == CudnnUse::kNever ? 1e-3 : 1e-4);
      }
    }
  }
}

using CudnnChoice = WithCudnn<OnEmulator>;

TEST_F(CudnnChoice, GoesToTheFaster) {
  emulator_->convolution_milliseconds = 2.5F;  // Three GEMMs take 3.
  Check({}, {});
  ExpectPaths(true, "cuDNN took 2.500 ms and GEMMs 3.000 ms");
  emulator_->convolution_milliseconds = 3.5F;
  Check({}, {});
  ExpectPaths(false, "cuDNN took 3.500 ms");
}

TEST_F(CudnnChoice, IsTimedOnceForSimilarSizes) {
  EXPECT_GT(Check({}, {}), 3);
  const int64_t before = gpu_->Counts().convolutions;
  TdnnCase{.frames = 14, .sequences = 23}.Run();
  EXPECT_EQ(gpu_->Counts().convolutions - before, 3);
}

TEST_F(CudnnChoice, IsNotTimedWhenDeterministic) {
  emulator_->convolution_milliseconds = 100;
  EXPECT_EQ(Check({}, {.deterministic = true}), 3);
}

TEST_F(CudnnChoice, TakesTheBiasApartIfItMust) {
  emulator_->supports_epilogues = false;
  EXPECT_EQ(Check({}, {.deterministic = true}), 3);
  EXPECT_EQ(Check({}, {.cudnn = CudnnUse::kNever}), 0);
}

TEST_F(CudnnChoice, FallsBackOnlyIfAllowed) {
  const auto expect_fallback = [&](GpuOptions options, const std::string& reason) {
    EXPECT_EQ(Check({}, options), 0);
    ExpectPaths(false, reason);
    options.cudnn = CudnnUse::kAlways;
    gpu_->Configure(options);
    EXPECT_THAT(ErrorOf([] { TdnnCase().Run(); }), Mentions("cudnn=true", "layer 'c'", reason));
  };
  expect_fallback({.cudnn_workspace_mb = 0}, "cudnn_workspace_mb");
  emulator_->runs_convolutions = false;
  expect_fallback({.deterministic = true}, "refused");
  emulator_->supports_convolutions = false;
  expect_fallback({}, "no algorithm");
}

}  // namespace
}  // namespace doppio::testing

// Shared launches and replayed graphs change no result, and leave the host little to do.

#include <sstream>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/device/strands.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/products.h"
#include "gpu/fixture.h"
#include "gpu/jobs.h"
#include "nnet3/component/batch-renorm.h"
#include "nnet3/infer/inference.h"
#include "nnet3/model/operations.h"
#include "support/recurrent.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class Batches : public OnGpu {
 protected:
  int64_t KernelsOf(FunctionRef<void()> work) {
    Synchronize();
    const int64_t before = gpu_->Counts().kernels;
    work();
    Synchronize();
    return gpu_->Counts().kernels - before;
  }
};

TEST_F(Batches, StrandsShareLaunchesAndKeepTheirOrder) {
  CuMatrix rows(40, 300);
  const auto work = [&] {
    cudamatrix::SideBySide(40, [&](int64_t i) {
      const CuSubMatrix row = rows.View().Sequences(static_cast<int32_t>(i), 1);
      Fill(static_cast<float>(i), row);
      if (i % 2 == 1) AddConstant(1, row);
      Multiply(row, row, row);
    });
  };
  EXPECT_EQ(KernelsOf(work), 3);
  const Matrix found = Download(rows.View());
  for (int32_t i = 0; i < 40; ++i) EXPECT_EQ(found(i, 299), (i + i % 2) * (i + i % 2));
}

TEST_F(Batches, CopiesShareALaunchUnlessTheyMeet) {
  CuMatrix frames(Shape{4, 3, 5});
  const auto frame = [&](int32_t f) { return frames.View().Frames(f, 1); };
  EXPECT_EQ(KernelsOf([&] { Fill(1, frame(0)), Fill(2, frame(1)), Copy(frame(2), frame(3)); }), 1);
  EXPECT_EQ(KernelsOf([&] { Copy(frame(0), frame(2)), Fill(3, frame(0)); }), 2);
  EXPECT_EQ(
      KernelsOf([&] { Fill(4, frame(3)), AddScaled(1, frames.View().Frames(3, 2, -1), frames.View().Frames(0, 2)); }),
      2);
  const Matrix found = Download(frames.View());
  EXPECT_EQ((Vector{found(0, 0), found(3, 0), found(6, 0), found(9, 0)}), (Vector{7, 3, 1, 4}));
}

TEST_F(Batches, SmallProductsAgreeWithTheCpu) {
  const auto run = [] {
    std::vector<CuMatrix> results;
    results.reserve(4);
    for (int32_t i = 0; i < 4; ++i) results.emplace_back(GaussianMatrix(67, 131, i));
    const CuMatrix a(GaussianMatrix(140, 140, 5));
    const auto factor = [&](int32_t rows, int32_t cols, bool flip) {
      return a.View().Sequences(1, flip ? cols : rows).Cols(2, flip ? rows : cols);
    };
    cudamatrix::SideBySide(4, [&](int64_t i) {
      Product(0.5F, factor(67, 35, i / 2 == 1), static_cast<Transpose>(i / 2), factor(35, 131, i % 2 == 1),
              static_cast<Transpose>(i % 2), static_cast<float>(i), results[i].View());
    });
    std::vector<Matrix> found;
    found.reserve(results.size());
    for (const CuMatrix& result : results) found.push_back(Download(result.View()));
    return found;
  };
  const std::vector<Matrix> expected = OnCpu(run);
  const std::vector<Matrix> found = run();
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_LT(RelativeError(found[i], expected[i]), 1e-6) << i;
}

TEST_F(Batches, ARectifierGoesIntoTheProductOfATrainedNetwork) {
  const auto run = [] {
    const Nnet nnet =
        NnetFromConfigText("input-node name=input dim=8\n" + Layer("a", "Affine input-dim=8 output-dim=12", "input") +
                           Layer("r", "RectifiedLinear dim=12", "a") + "output-node name=output input=r");
    return nnet3::Inference(nnet, {}).Compute(GaussianMatrix(20, 8, 1));
  };
  const Matrix expected = OnCpu(run);
  const int64_t with_epilogue = KernelsOf([&] { EXPECT_LT(RelativeError(run(), expected), 1e-6); });
  if (emulator_ == nullptr) return;
  emulator_->supports_epilogues = false;
  gpu_->Configure({});
  EXPECT_EQ(KernelsOf([&] { EXPECT_LT(RelativeError(run(), expected), 1e-6); }), with_epilogue + 2);
}

class Graphs : public OnGpu {
 protected:
  // The coins fall as they will, and the rate, the renorm limits and the lengths change in every step.
  static Job Changing() {
    Job job = Tdnnf({.strides = {1}, .norm = "BatchRenorm", .dropout = "GeneralDropout dropout-proportion=0.1"}, true);
    job.options = {.muon_factor = 2};
    job.sequences = 4;
    job.unequal = job.round_lengths = true;
    job.steps = 24;
    job.before_step = [](int32_t step, Job& changed, Nnet& nnet) {
      changed.outputs = 20 - step % 4;
      SetLearningRate(1e-3F / static_cast<float>(1 + step), nnet);
      nnet.ForEach<nnet3::BatchRenormComponent>([&](int32_t, nnet3::BatchRenormComponent& norm) {
        norm.SetLimits({1 + 0.1 * step, 0.1 * step});
      });
    };
    return job;
  }
};

TEST_F(Graphs, ReplayWhatChangesToTheSameBits) {
  for (const Precision precision : {Precision::kFp32, Precision::kBf16}) {
    TestContext().precision = precision;
    gpu_->Configure({.deterministic = true, .graphs = false});
    const Outcome plain = Train(Changing());
    gpu_->Configure({.deterministic = true});
    const Outcome replayed = Train(Changing());
    EXPECT_TRUE(replayed.model == plain.model);
    EXPECT_GT(plain.last_step.submissions, 100);
    EXPECT_EQ(replayed.last_step.submissions, 4);
    EXPECT_EQ(replayed.last_step.captures, 0);
  }
}

using EmulatedGraphs = OnEmulator;

TEST_F(EmulatedGraphs, CountWhatTheCardCounts) {
  const auto unknown = [&] {
    Synchronize();
    return std::pair(emulator_->kernels - gpu_->Counts().kernels, emulator_->submissions - gpu_->Counts().submissions);
  };
  const auto before = unknown();
  Train(Tdnnf({.strides = {1}}));
  EXPECT_EQ(unknown(), before);
}

TEST_F(EmulatedGraphs, ThatCannotBeMadeAreDoneWithout) {
  const Job job = Tdnnf({.strides = {1}});
  gpu_->Configure({.deterministic = true});
  const Outcome replayed = Train(job);
  emulator_->instantiates_graphs = false;
  gpu_->Configure({.deterministic = true});
  const Outcome plain = Train(job);
  EXPECT_TRUE(plain.model == replayed.model);
  EXPECT_GT(plain.last_step.submissions, plain.last_step.kernels);
}

// The counts hardly depend on the sizes, and the emulator need not compute to count.
TEST_F(EmulatedGraphs, TakeTheBenchmarksStepsInFewLaunches) {
  const Workspace work;
  work.Run(fmt::format(R"sh(cuda-gpu-available; i=0
      for call in 'tdnnf_config(Tdnnf(384))' 'tdnnf_config(Tdnnf(384), True)' 'lstmp_config(64, 32)'; do
        i=$((i + 1)); PYTHONPATH='{}' python3 -B -c "from workloads import *; print($call)" >config$i
      done)sh",
                       SourcePath("bench")));
  const auto counts = [&](const char* arguments) {
    std::istringstream line(
        work.Run(fmt::format("DOPPIO_EMULATED_DRY=1 $(dirname $(command -v nnet3-train))/../bench/time-gpu "
                             "--sequences=16 --frames=48 launches {}",
                             arguments))
            .out);
    std::array<int64_t, 3> mean_most_submissions{1000, 1000, 1000};
    for (int64_t& count : mean_most_submissions) line >> count;
    return mean_most_submissions;
  };
  using ::testing::_, ::testing::ElementsAre, ::testing::Le;
  EXPECT_THAT(counts("config3 40"), ElementsAre(_, _, 4));
  if (!HasCudnn()) return;
  EXPECT_THAT(counts("config1 28"), ElementsAre(Le(400), Le(400), 4));
  EXPECT_THAT(counts("config2 28"), ElementsAre(Le(400), Le(400), 4));
}

}  // namespace
}  // namespace doppio::testing

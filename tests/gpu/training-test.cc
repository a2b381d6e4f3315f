// Whole training steps against the CPU's, and what a step may cost in waits and allocations.

#include <set>

#include "cudamatrix/cu-matrix.h"
#include "gpu/fixture.h"
#include "gpu/jobs.h"
#include "support/component-cases.h"
#include "support/data.h"
#include "support/printed.h"
#include "support/recurrent.h"

namespace doppio::testing {
namespace {

// Parameters, statistics and counts alike.
class Training : public OnGpu {
 protected:
  Outcome Compare(const Job& job, GpuOptions options = {.deterministic = true}) {
    const Outcome expected = OnCpu([&] { return Train(job); });
    Job nudged = job;
    nudged.input_scale = std::nextafter(1.0F, 2.0F);
    const double noise = RelativeError(OnCpu([&] { return Train(nudged); }).change, expected.change);
    gpu_->Configure(options);
    Outcome found = Train(job);
    EXPECT_NEAR(found.objective, expected.objective, 1e-4 * std::max(1.0, std::abs(expected.objective)));
    // With fewer samples than its rank, natural gradient takes some directions from rounding errors. The CPU then
    // differs as much from itself when the input changes in its last bit.
    EXPECT_LT(RelativeError(found.change, expected.change), std::clamp(5 * noise, 1e-4, 2e-2));
    const DoubleVector ours = NumbersIn(found.model);
    const DoubleVector theirs = NumbersIn(expected.model);
    EXPECT_THAT(ours, ::testing::SizeIs(theirs.size()));
    double worst = 0;
    for (size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
      worst = Worse(worst, std::abs(ours[i] - theirs[i]) / (1 + std::abs(theirs[i])));
    }
    EXPECT_LT(worst, 5e-3);
    return found;
  }

  // In bf16 the card rounds in other places than the CPU, so both are measured against fp32. One rectifier that changes
  // sides can double the error, so up to three inputs are tried; a fault would show with each.
  void CompareInBf16(Job job, GpuOptions options) {
    double excess = INFINITY;
    for (int32_t tries = 0; tries < 3 && !(excess < 1e-2); ++tries, job.input_scale += 0.01F) {
      const Outcome exact = OnCpu([&] { return Train(job); });
      TestContext().precision = Precision::kBf16Emulated;
      const double cpu_error = RelativeError(OnCpu([&] { return Train(job); }).change, exact.change);
      TestContext().precision = Precision::kBf16;
      gpu_->Configure(options);
      const Outcome found = Train(job);
      TestContext().precision = Precision::kFp32;
      EXPECT_NEAR(found.objective, exact.objective, 1e-2 * std::max(1.0, std::abs(exact.objective)));
      excess = RelativeError(found.change, exact.change) - 1.5 * cpu_error;
    }
    EXPECT_LT(excess, 1e-2);
  }

  static void ExpectCost(const Outcome& outcome, int64_t waits) {
    EXPECT_EQ(outcome.last_step.waits, waits);
    EXPECT_EQ(outcome.last_step.allocations, 0);
  }
};

TEST_F(Training, TdnnfAgreesOnEveryPathAndWaitsTwice) {
  for (const CudnnUse cudnn : {CudnnUse::kAuto, CudnnUse::kNever}) {
    const Outcome outcome = Compare(Tdnnf({.dropout = "GeneralDropout dropout-proportion=0.1"}), {.cudnn = cudnn});
    ExpectCost(outcome, 2);
    if (cudnn == CudnnUse::kNever) {
      EXPECT_EQ(outcome.last_step.convolutions, 0);
    }
  }
}

TEST_F(Training, Bf16FollowsFp32OnEveryPath) {
  Job chain =
      Tdnnf({.strides = {1, 3}, .norm = "BatchRenorm", .dropout = "GeneralDropout dropout-proportion=0.1"}, true);
  chain.unequal = true;
  const Job recurrent{.network = [] { return NnetFromConfigText(BlstmpNetwork(true)); }, .context = 1};
  for (const GpuOptions options : {GpuOptions{.deterministic = true}, {.cudnn = CudnnUse::kNever, .graphs = false}}) {
    for (const Job& job : {Tdnnf({.strides = {1, 3}}), chain, recurrent}) CompareInBf16(job, options);
  }
}

TEST_F(Training, MuonAgreesAndWaitsTwice) {
  Job job = Tdnnf();
  job.options.muon_factor = 2;
  ExpectCost(Compare(job), 2);
}

TEST_F(Training, EveryTdnnLayerRunsOnCudnn) {
  if (!HasCudnn()) GTEST_SKIP() << "this build has no cuDNN";
  Compare(Tdnnf(), {.cudnn = CudnnUse::kAlways});
  std::set<std::string> seen;
  for (const cudamatrix::LayerPath& path : gpu_->Paths()) {
    EXPECT_TRUE(path.on_cudnn) << path.layer << " " << path.product << ": " << path.reason;
    seen.insert(path.layer + " " + path.product.substr(0, path.product.find(' ')));
  }
  for (const std::string layer : {"f0.linear", "f0.affine", "f1.linear", "f1.affine", "f3.linear", "f3.affine"}) {
    for (const char* pass : {" forward", " backward-data", " backward-filter"}) {
      EXPECT_THAT(seen, ::testing::Contains(layer + pass));
    }
  }
}

TEST_F(Training, ChainAgreesOnUnequalLengthsAndWaitsTwice) {
  Job job = Tdnnf({.norm = "BatchRenorm", .front = "SpecAugment time-masks=1 time-max-proportion=0.2"}, true);
  job.unequal = true;
  ExpectCost(Compare(job), 2);
}

TEST_F(Training, RoundedLengthsChangeNothing) {
  Job job = Tdnnf({.strides = {1, 3}}, true);
  job.sequences = 4;
  job.outputs = 17;
  job.unequal = true;
  const Outcome expected = OnCpu([&] { return Train(job); });
  job.round_lengths = true;
  const Outcome padded = OnCpu([&] { return Train(job); });
  EXPECT_NEAR(padded.objective, expected.objective, 1e-4);
  EXPECT_LT(RelativeError(padded.change, expected.change), 1e-3);
  Compare(job);
}

TEST_F(Training, HugeNumeratorsRunOnTheHost) {
  constexpr int32_t kFrames = 300;
  Random random(1);
  const Fst den_fst = RandomCyclicGraph(random, 5, kClasses);
  chain::Supervision supervision{.label_dim = kClasses, .end_to_end = true, .sequences = {{den_fst, kFrames}}};
  const auto deriv_and_waits = [&] {
    const chain::DenominatorGraph graph(den_fst);
    const CuMatrix output(GaussianMatrix(kFrames, kClasses, 1), 1);
    CuMatrix deriv(output.shape());
    chain::LfMmi objective(graph, {.leaky_hmm_coefficient = 0.1F});
    const int64_t before = gpu_->Counts().waits;
    EXPECT_EQ(objective.Compute(supervision, {output.View(), deriv.View()}).failure, "");
    const int64_t waits = gpu_->Counts().waits - before;
    return std::pair(Download(deriv.View()), waits);
  };
  deriv_and_waits();  // Lets the card's scratch buffers grow.
  const auto [on_card, waits] = deriv_and_waits();
  supervision.sequences[0].graph.states.resize(120'000);  // No path reaches the new states.
  const auto [on_host, more_waits] = deriv_and_waits();
  EXPECT_LT(RelativeError(on_card, on_host), 1e-4);
  EXPECT_EQ(more_waits, waits + 1);
}

TEST_F(Training, BackstitchAndRecomputationAgree) {
  Job job = Tdnnf({.strides = {1, 3}});
  job.options.backstitch_scale = 0.3F;
  job.options.recompute_above = 0;
  ExpectCost(Compare(job), 4);
}

TEST_F(Training, RecurrencesAgreeAndNeverWait) {
  const RecurrentLayer layer{.name = "r", .input = "front", .cells = 8};
  for (const std::string& config : {BlstmpNetwork(true), RecurrentNetwork(layer.ElementaryLstm(), "r"),
                                    RecurrentNetwork(layer.Gru(true), "r"), RecurrentNetwork(layer.OutputGru(), "r")}) {
    ExpectCost(Compare({.network = [&] { return NnetFromConfigText(config); }, .context = 1, .unequal = true}), 2);
  }
}

TEST_F(Training, IsRepeatableWhenDeterministic) {
  gpu_->Configure({.deterministic = true});
  const Job job = Tdnnf({.strides = {1}});
  EXPECT_EQ(Train(job).model, Train(job).model);
}

TEST_F(Training, TheEmulatorCountsNoOtherWaits) {
  if (emulator_ == nullptr) GTEST_SKIP() << "only for the emulated GPU";
  const int64_t unknown = emulator_->waits - gpu_->Counts().waits;
  Train(Tdnnf({.strides = {1}}));
  EXPECT_EQ(emulator_->waits - gpu_->Counts().waits, unknown);
}

TEST_F(Training, DivergenceIsExplained) {
  const Job job = Tdnnf({.strides = {1}, .front = "FixedScale"});
  Nnet nnet = job.network();
  nnet.component(nnet.FindNode("first")->component).Scale(1e38F);
  Arena scratch;
  const auto minibatch = MakeFrameMinibatch("m", {{job.Input(20, 0), job.Labels(kClasses, 0)}}, nnet, scratch);
  EXPECT_THAT(ErrorOf([&] { Trainer({}, nnet).Train(*minibatch); }),
              Mentions("first appear", "at node 'first", "diverged"));
}

class TrainingEveryComponent : public Training, public ::testing::WithParamInterface<ComponentCase> {};

// Between two affine layers, so that the component's input derivative matters too.
TEST_P(TrainingEveryComponent, AgreesAndNeverWaits) {
  const ComponentCase& c = GetParam();
  const auto network = [&] {
    const int32_t dim = c.Network().nodes().back().dim;
    return NnetFromConfigText(fmt::format(
        "input-node name=input dim=5\n{}{}{}{}output-node name=output input=z",
        Layer("a", fmt::format("Affine input-dim=5 output-dim={}", c.input_dim), "input"), c.Layers("a"),
        Layer("y", fmt::format("Affine input-dim={} output-dim=4", dim), "c"), Layer("z", "LogSoftmax dim=4", "y")));
  };
  Job job{.network = network, .sequences = 5, .outputs = c.type.find("time-warp") != std::string::npos ? 1 : 12};
  if (job.outputs == 1) job.context = 8;
  Compare(job, {.deterministic = true, .graphs = false});
  for (const bool graphs : {false, true}) CompareInBf16(job, {.deterministic = true, .graphs = graphs});
  const Outcome outcome = Compare(job);
  if (c.TypeName() != "Composite") ExpectCost(outcome, 2);  // It makes its parts' memos anew for the gradient.
}

INSTANTIATE_TEST_SUITE_P(Types, TrainingEveryComponent, ::testing::ValuesIn(kComponentCases),
                         [](const auto& info) { return info.param.TypeName() + std::to_string(info.index); });

}  // namespace
}  // namespace doppio::testing

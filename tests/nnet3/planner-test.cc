#include <numeric>

#include "nnet3/component/values.h"
#include "nnet3/model/operations.h"
#include "nnet3/naive-network.h"
#include "nnet3/plan/frames.h"
#include "nnet3/plan/time-context.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

// One random network and request, for both the planner and the naive interpreter.
class Trial {
 public:
  Trial(int32_t seed, bool unequal)
      : network_(NaiveNetwork::Generate(seed, unequal)), nnet_(NnetFromConfigText(network_.Config(), seed)) {
    const int32_t step = seed % 3 + 1;
    const int32_t context = seed % 10 == 9 ? 2 : 9;
    request_ = {.inputs = {{"input", nnet3::Times(-context, 7 * step + 1 + 2 * context)}},
                .outputs = {{"output", nnet3::Times(0, 8, step)}}};
    for (const int32_t cut : {0, unequal ? 3 * step : 0}) {
      last_inputs_.push_back(request_.inputs[0].times.back() - cut);
      last_outputs_.push_back(request_.outputs[0].times.back() - cut);
      if (unequal) ends_.push_back({last_inputs_.back(), last_outputs_.back()});
    }
    input_ = GaussianMatrix(2 * static_cast<int32_t>(request_.inputs[0].times.size()), network_.dim, seed);
    deriv_ = GaussianMatrix(16, network_.dim, seed + 1);
    input_change_ = GaussianMatrix(input_.rows(), input_.cols(), seed + 2);
    parameter_change_ = GaussianMatrix(1, static_cast<int32_t>(NumParameters(nnet_)), seed + 3);
  }

  // Returns whether the outputs are computable.
  bool Check() {
    SCOPED_TRACE(network_.Config());
    NaiveInterpreter naive = Naive(0, 0);
    bool computable = true;
    for (const int32_t t : request_.outputs[0].times) {
      for (const int32_t n : {0, 1}) {
        computable = computable && (t > last_outputs_[n] ||
                                    naive.Computable(static_cast<int32_t>(network_.nodes.size()) - 1, n, t, 0));
      }
    }
    if (!computable) {
      EXPECT_NE(ErrorOf([&] { RunPasses(nnet_, request_, input_, {}, {}, ends_); }), "no error");
      return false;
    }
    const DoubleMatrix expected = naive.Output(request_.outputs[0].times, last_outputs_);
    CheckFrames(naive);
    const double input_slope = (Objective(kStep, 0) - Objective(-kStep, 0)) / (2 * kStep);
    const double parameter_slope = (Objective(0, kStep) - Objective(0, -kStep)) / (2 * kStep);
    for (const bool fuse : {true, false}) {
      request_.fuse = fuse;
      EXPECT_LT(RelativeError(Valid(RunPasses(nnet_, request_, input_, {}, {}, ends_).output), expected), 1e-4);
      const PassResult ours = RunPasses(nnet_, request_, input_, deriv_, {}, ends_);
      EXPECT_LT(RelativeError(Valid(ours.output), expected), 1e-4);
      ExpectSlope(ours.input_deriv.values(), input_change_, input_slope);
      ExpectSlope(ours.gradient, parameter_change_, parameter_slope);
      nnet3::Request lean = request_;
      lean.recompute_above = 0;
      EXPECT_EQ(RunPasses(nnet_, lean, input_, deriv_, {}, ends_).gradient, ours.gradient);
      nnet3::Request late = request_;
      late.gradients_last = true;
      EXPECT_EQ(RunPasses(nnet_, late, input_, deriv_, {}, ends_).gradient, ours.gradient);
    }
    return true;
  }

 private:
  static constexpr double kStep = 1e-7;

  NaiveInterpreter Naive(double input_step, double parameter_step) const {
    DoubleVector parameters = nnet3::Converted<double>(Parameters(nnet_));
    DoubleVector input = nnet3::Converted<double>(input_.values());
    for (size_t i = 0; i < parameters.size(); ++i) parameters[i] += parameter_step * parameter_change_.values()[i];
    for (size_t i = 0; i < input.size(); ++i) input[i] += input_step * input_change_.values()[i];
    return {network_, parameters, {input_.rows(), input_.cols(), input}, request_.inputs[0].times[0], last_inputs_};
  }

  double Objective(double input_step, double parameter_step) const {
    const DoubleMatrix output = Naive(input_step, parameter_step).Output(request_.outputs[0].times, last_outputs_);
    return std::inner_product(output.values().begin(), output.values().end(), deriv_.values().begin(), 0.0);
  }

  static void ExpectSlope(std::span<const float> deriv, const Matrix& direction, double expected) {
    const double norm = std::sqrt(std::inner_product(deriv.begin(), deriv.end(), deriv.begin(), 0.0));
    EXPECT_NEAR(std::inner_product(deriv.begin(), deriv.end(), direction.values().begin(), 0.0), expected,
                1e-4 * (1 + norm));
  }

  Matrix Valid(Matrix output) const {
    for (int32_t r = 0; r < output.rows(); ++r) {
      if (request_.outputs[0].times[r / 2] > last_outputs_[r % 2])
        std::fill_n(output.Row(r).begin(), output.cols(), 0.0F);
    }
    return output;
  }

  void CheckFrames(const NaiveInterpreter& naive) const {
    nnet3::FrameAnalysis frames(nnet_, request_);
    frames.FindNeeded();
    for (int32_t i = 0; i < std::ssize(frames.instances()); ++i) {
      const nnet3::Instance instance = frames.instances()[i];
      if (instance.x != 0) continue;
      EXPECT_EQ(frames.Needed(i), naive.Needed(instance.node)) << "node " << instance.node;
    }
  }

  NaiveNetwork network_;
  Nnet nnet_;
  nnet3::Request request_;
  std::vector<int32_t> last_inputs_;
  std::vector<int32_t> last_outputs_;
  std::vector<nnet3::SequenceEnd> ends_;
  Matrix input_, deriv_, input_change_, parameter_change_;
};

int32_t CountComputable(int32_t trials, bool unequal) {
  int32_t computable = 0;
  for (int32_t seed = 0; seed < trials && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_EQ(ErrorOf([&] { computable += Trial(seed, unequal).Check() ? 1 : 0; }), "no error")
        << NaiveNetwork::Generate(seed, unequal).Config();
  }
  return computable;
}

TEST(Planner, AgreesWithANaiveInterpreterOnRandomNetworks) { EXPECT_GT(CountComputable(300, false), 240); }

TEST(Planner, AgreesWithItWhenSequencesDifferInLength) { EXPECT_GT(CountComputable(150, true), 120); }

template <typename T>
int64_t Count(const nnet3::Plan& plan) {
  return std::count_if(plan.commands.begin(), plan.commands.end(),
                       [](const nnet3::Command& c) { return std::holds_alternative<T>(c); });
}

TEST(Planner, ATdnnfIsFusedAndReadsItsLayersThroughViews) {
  const TdnnfShape shape{.bottleneck = 48,
                         .nonlinearity = "RectifiedLinear self-repair-scale=0.01 self-repair-lower-threshold=0.45",
                         .dropout = "GeneralDropout continuous=true dropout-proportion=0.2"};
  Nnet nnet = NnetFromConfigText(shape.Config());
  nnet3::Request request{.inputs = {{"input", nnet3::Times(-shape.Context(), 42)}},
                         .outputs = {{"output", nnet3::Times(0, 10, 3)}}};
  const nnet3::Plan plan = nnet3::MakePlan(nnet, request);
  EXPECT_EQ(Count<nnet3::FusedPropagateCommand>(plan), 5);
  EXPECT_EQ(Count<nnet3::CopyCommand>(plan), 3) << nnet3::ToString(nnet, plan);  // The narrow input is spliced.

  // With masks, statistics and self-repair, the fused passes do what the components would.
  Nnet plain = nnet;
  const Matrix input = GaussianMatrix(42 * 4, 20, 1);
  const Matrix deriv = GaussianMatrix(10 * 4, 30, 2);
  const Coins always{~0U};
  const PassResult fused =
      RunPasses(nnet, request, input, deriv, {.coins = always, .learner = &nnet, .store_stats = true});
  request.fuse = false;
  const PassResult unfused =
      RunPasses(plain, request, input, deriv, {.coins = always, .learner = &plain, .store_stats = true});
  EXPECT_LT(RelativeError(fused.output, unfused.output), 1e-5);
  EXPECT_LT(RelativeError(fused.gradient, unfused.gradient), 1e-4);
  EXPECT_EQ(Info(nnet), Info(plain));
  EXPECT_GT(RelativeError(RunPasses(plain, request, input, deriv).gradient, unfused.gradient), 1e-3);  // Repair acted.
}

TEST(Planner, RecomputingSavesMemoryAndChangesNothing) {
  const TdnnfShape shape{.bottleneck = 48, .dropout = "GeneralDropout continuous=true dropout-proportion=0.2"};
  const Matrix input = GaussianMatrix(102 * 2, 20, 1);
  const Matrix deriv = GaussianMatrix(30 * 2, 30, 2);
  const std::vector<nnet3::SequenceEnd> ends{{101 - shape.Context(), 87}, {71 - shape.Context(), 57}};
  nnet3::Request request{.inputs = {{"input", nnet3::Times(-shape.Context(), 102)}},
                         .outputs = {{"output", nnet3::Times(0, 30, 3), true}},
                         .gradient = true,
                         .unequal_lengths = true};
  std::vector<std::tuple<int64_t, Vector, std::string>> results;
  for (const int64_t limit : {int64_t{1} << 40, int64_t{0}}) {
    request.recompute_above = limit;
    Nnet nnet = NnetFromConfigText(shape.Config());
    const Vector gradient =
        RunPasses(nnet, request, input, deriv, {.learner = &nnet, .store_stats = true}, ends).gradient;
    results.emplace_back(nnet3::MakePlan(nnet, request).workspace_size, gradient, Info(nnet));
  }
  EXPECT_LT(std::get<0>(results[1]), std::get<0>(results[0]) * 9 / 10);
  EXPECT_EQ(std::get<1>(results[1]), std::get<1>(results[0]));
  EXPECT_EQ(std::get<2>(results[1]), std::get<2>(results[0]));
}

TEST(Planner, ADelayOfThreeStepsThreeFramesAtATime) {
  const Nnet nnet = NnetFromConfigText("input-node name=input dim=2\n" +
                                       Layer("h", "Tanh dim=2", "Sum(input, IfDefined(Offset(h, -3)))") +
                                       "output-node name=output input=h");
  EXPECT_EQ(Count<nnet3::PropagateCommand>(nnet3::MakePlan(nnet, SameFrames(30))), 10);
}

TEST(Planner, TooFewFramesForPoolingAreExplained) {
  const Nnet nnet = NnetFromConfigText(
      "input-node name=input dim=2\n" + Layer("a", "Tdnn input-dim=2 output-dim=2 time-offsets=-2,1", "input") +
      Layer("b", "StatisticsExtraction input-dim=2", "a") +
      Layer("c", "StatisticsPooling input-dim=5 right-context=10000", "b") + "output-node name=output input=c");
  const nnet3::Request request{.inputs = {{"input", nnet3::Times(0, 2)}}, .outputs = {{"output", {0}}}};
  EXPECT_THAT(ErrorOf([&] { nnet3::MakePlan(nnet, request); }), Mentions("it has 2 frames, and at least 4 are needed"));
}

TEST(Planner, TooLittleContextIsExplained) {
  const Nnet nnet = OneComponent("Tdnn input-dim=2 output-dim=2 time-offsets=-3,2", 2);
  const nnet3::Request request{.inputs = {{"input", nnet3::Times(-1, 12)}},
                               .outputs = {{"output", nnet3::Times(0, 8)}}};
  EXPECT_THAT(ErrorOf([&] { nnet3::MakePlan(nnet, request); }),
              Mentions("needs 3 frames on the left and 2 on the right", "has 1 and 3"));
}

}  // namespace
}  // namespace doppio::testing

#include "nnet3/component/batch-renorm.h"

#include "nnet3/component/values.h"
#include "nnet3/model/edits.h"
#include "nnet3/model/operations.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

const Matrix kInput(4, 1, {1, 2, 3, 6});
const Matrix kDeriv(4, 1, {1, 0, -1, 2});

Nnet WithRenorm(nnet3::BatchRenormRecord record, double weight, double mean, double stddev) {
  record.dim = record.block_dim = 1;
  record.moving_count = weight;
  record.moving_mean = {mean};
  record.moving_stddev = {stddev};
  Nnet nnet = OneComponent("NoOp dim=1", 1);
  nnet.Edit([&](auto&, auto& components) {
    components[0].component = std::make_unique<nnet3::BatchRenormComponent>(record);
  });
  return nnet;
}

nnet3::BatchRenormRecord Limited(float r_max, float d_max, float target_rms = 1, std::string moving_stats = "pooled") {
  nnet3::BatchRenormRecord record{.r_max = r_max,
                                  .d_max = d_max,
                                  .moving_stats = std::move(moving_stats),
                                  .warmup_minibatches = 0,
                                  .ramp_minibatches = 0};
  record.target_rms = target_rms;
  return record;
}

nnet3::BatchRenormComponent& RenormOf(Nnet& nnet) {
  return dynamic_cast<nnet3::BatchRenormComponent&>(nnet.component(0));
}

PassResult Train(Nnet& nnet, const Matrix& input = kInput, const Matrix& deriv = kDeriv) {
  return RunPasses(nnet, SameFrames(input.rows()), input, deriv,
                   {.learner = &nnet, .store_stats = true, .update_running_stats = true});
}

auto Near(const DoubleVector& values) { return ::testing::Pointwise(::testing::DoubleNear(1e-6), values); }

DoubleVector Moving(Nnet& nnet) {
  const nnet3::BatchRenormRecord record = RenormOf(nnet).ToRecord();
  return {record.moving_count, record.moving_mean[0], record.moving_stddev[0]};
}

void ExpectPasses(Nnet nnet, const DoubleVector& output, const DoubleVector& input_deriv) {
  const PassResult result = Train(nnet);
  EXPECT_THAT(nnet3::Converted<double>(result.output.values()), Near(output));
  EXPECT_THAT(nnet3::Converted<double>(result.input_deriv.values()), Near(input_deriv));
}

TEST(BatchRenorm, WorkedExamples) {
  ExpectPasses(WithRenorm(Limited(3, 5), 100, 2, 1.5), {-0.666667, 0, 0.666667, 2.666667},
               {0.714177, -0.142912, -1, 0.428735});
  ExpectPasses(WithRenorm(Limited(1.6F, 0.8F, 0.5F), 100, 0, 1), {-0.455114, -0.027557, 0.4, 1.682671},
               {0.458027, -0.091654, -0.641335, 0.274963});
  ExpectPasses(WithRenorm(Limited(1.2F, 0.4F), 100, 6, 4), {-1.290744, -0.845372, -0.4, 0.936115},
               {0.477111, -0.095473, -0.668058, 0.286419});
}

TEST(BatchRenorm, WorkedUpdates) {
  for (const auto& [form, weight, expected] : {std::tuple{"pooled", 100.0, DoubleVector{103, 2.038835, 1.528368}},
                                               {"stddev", 100.0, {103, 2.038835, 1.514411}},
                                               {"stddev", 400.0, {400, 2.01, 1.503711}}}) {
    Nnet nnet = WithRenorm(Limited(3, 5, 1, form), weight, 2, 1.5);
    Train(nnet);
    EXPECT_THAT(Moving(nnet), Near(expected));
  }
}

TEST(BatchRenorm, WorkedAverage) {
  for (const auto& [form, stddev] : {std::pair{"pooled", 2.179449}, {"stddev", 1.5}}) {
    Nnet sum = WithRenorm(Limited(3, 5, 1, form), 100, 0, 1);
    Add(1, WithRenorm(Limited(3, 5, 1, form), 100, 4, 1), sum);
    Add(1, WithRenorm(Limited(3, 5, 1, form), 200, 1, 2), sum);
    Scale(0.25F, sum);  // Shrinking leaves mu and sigma alone.
    EXPECT_THAT(Moving(sum), Near({100, 1.5, stddev}));
  }
  Nnet pooled = WithRenorm(Limited(3, 5), 1, 0, 1);
  EXPECT_THAT(ErrorOf([&] { Add(1, WithRenorm(Limited(3, 5, 1, "stddev"), 1, 0, 1), pooled); }),
              Mentions("'c'", "moving-stats"));
}

TEST(BatchRenorm, TheRampIsSavedAndTheEditEndsIt) {
  Nnet nnet = OneComponent("BatchRenorm dim=1 r-max=3 d-max=5 warmup-minibatches=2 ramp-minibatches=4", 1);
  DoubleVector r_limits;
  for (int32_t step = 0; step < 8; ++step) {
    r_limits.push_back(RenormOf(nnet).Limits().r_max);
    RenormOf(nnet).EndStep(0.8F);
    nnet = Deserialized(Serialized(nnet));
  }
  EXPECT_THAT(r_limits, Near({1, 1, 1, 1.5, 2, 2.5, 3, 3}));
  EXPECT_EQ(RenormOf(nnet).Limits().d_max, 5);
  Scale(0, nnet);
  EXPECT_THAT(Info(nnet), Mentions("r-limit=1, d-limit=0"));
  nnet3::ApplyEdits("set-batch-renorm-limits name=* r-max=1.6 d-max=0.8", nnet);
  EXPECT_THAT(Info(nnet), Mentions("r-limit=1.6, d-limit=0.8"));
  EXPECT_THAT(ErrorOf([&] { nnet3::ApplyEdits("set-batch-renorm-limits r-max=0.5 d-max=0", nnet); }),
              Mentions("r-max=0.5", "at least 1"));
}

TEST(BatchRenorm, InfoShowsWhatIsClipped) {
  Nnet nnet = WithRenorm(Limited(3, 0.1F), 100, 2, 1.5);
  Train(nnet);
  EXPECT_THAT(Info(Deserialized(Serialized(nnet))), Mentions("r-clipped=0, d-clipped=1"));
}

TEST(BatchRenorm, Edges) {
  Nnet nnet = WithRenorm(Limited(3, 5), 100, 2, 1.5);
  const PassResult one_row = Train(nnet, Matrix(1, 1, 5), Matrix(1, 1, 1));
  EXPECT_FLOAT_EQ(one_row.output(0, 0), 2);
  EXPECT_EQ(one_row.input_deriv(0, 0), 0);

  const DoubleVector finite = Moving(nnet);
  Train(nnet, Matrix(4, 1, NAN));
  const DoubleVector before = Moving(nnet);
  EXPECT_THAT(before, ::testing::ElementsAre(::testing::_, finite[1], ::testing::DoubleNear(finite[2], 1e-6)));
  RunPasses(nnet, SameFrames(4), kInput);
  ZeroStats(nnet);
  RenormOf(nnet).EndStep(0.5F);
  EXPECT_EQ(Moving(nnet), before);

  Nnet fresh = OneComponent("BatchRenorm dim=1", 1);
  PrepareForTest(fresh);
  EXPECT_EQ(RunPasses(fresh, SameFrames(4), kInput).output, kInput);
  SetBatchNormTestMode(false, fresh);
  Train(fresh, Matrix(4, 1, 7));
  EXPECT_THAT(Moving(fresh), Near({4, 7, std::sqrt(1e-3)}));
}

TEST(BatchRenorm, RefusesBadSettings) {
  for (const std::string key :
       {"r-max=0.9", "d-max=-1", "alpha=1.5", "epsilon=0", "target-rms=0", "block-dim=4", "moving-stats=x"}) {
    EXPECT_THAT(ErrorOf([&] { OneComponent("BatchRenorm dim=6 " + key, 6); }), Mentions("config:2", key));
  }
}

TEST(BatchRenorm, ReadsBothEarlierForms) {
  const std::string head =
      "<Dim> 1 <BlockDim> 1 <Epsilon> 0.001 <TargetRms> 1 <TestMode> F <Count> 4 <StatsMean> [ 9 ] <StatsVar> [ 9 ]";
  const std::string limits = "<TrainingBegin> F <RMaxCorrection> 3 <DMaxCorrection> 5";
  const auto read = [&](std::string_view type, std::string_view tail) {
    return Deserialized(
        fmt::format("<Nnet3> \ninput-node name=input dim=1\ncomponent-node name=c component=c input=input\noutput-node "
                    "name=output input=c\n\n"
                    "<NumComponents> 1 <ComponentName> c <{0}Component> {1} {2} </{0}Component> </Nnet3> ",
                    type, head, tail));
  };
  for (Nnet nnet :
       {read("BatchRenorm", limits + " <Alpha> 0.01 <MovingMean> [ 2 ] <MovingStddev> [ 1.5 ] <AverageCount> 1"),
        read("BatchNorm",
             "<BatchRenorm> T " + limits + " <RenormMomentum> 0.01 <MovingMean> [ 2 ] <MovingStddv> [ 1.5 ]")}) {
    EXPECT_FLOAT_EQ(Train(nnet).output(3, 0), 2.666667F);  // No ramp.
    EXPECT_THAT(Moving(nnet), ::testing::Pointwise(::testing::DoubleNear(1e-5), {400.0, 2.01, 1.503711}));
  }
  EXPECT_EQ(read("BatchNorm", "<BatchRenorm> F").component(0).Type(), "BatchNormComponent");
}

TEST(ConvertToBatchRenorm, KeepsTheStatistics) {
  Nnet nnet = OneComponent("BatchNorm dim=6 block-dim=3 target-rms=2 epsilon=0.2", 6);
  RunPasses(nnet, SameFrames(4), GaussianMatrix(8, 6, 1), {}, {.learner = &nnet, .store_stats = true});
  PrepareForTest(nnet);
  const Matrix input = GaussianMatrix(8, 6, 2);
  const Matrix before = RunPasses(nnet, SameFrames(4), input).output;
  nnet3::ApplyEdits("convert-to-batch-renorm name=* r-max=1.5", nnet);
  EXPECT_THAT(Info(nnet), Mentions("type=BatchRenormComponent", "r-max=1.5, d-max=5", "moving-count=16"));
  EXPECT_LT(RelativeError(RunPasses(nnet, SameFrames(4), input).output, before), 1e-6);
}

}  // namespace
}  // namespace doppio::testing

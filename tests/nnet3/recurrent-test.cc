// Sequence reversal, and recurrences over minibatches of unequal lengths.

#include "support/recurrent.h"

#include "nnet3/infer/inference.h"
#include "nnet3/model/export.h"
#include "nnet3/model/operations.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;

Vector Values(const Matrix& matrix) { return {matrix.values().begin(), matrix.values().end()}; }

Nnet Scalar(const std::string& layers, const std::string& last) {
  return NnetFromConfigText("input-node name=input dim=1\n" + layers + "output-node name=output input=" + last);
}

std::string Reverse(std::string_view name, std::string_view input) {
  return Layer(name, "SequenceReverse dim=1", input);
}

// Three sequences of lengths 4, 2 and 1.
const Matrix kPadded(12, 1, {1, 10, 100, 2, 20, 200, 3, 30, 300, 4, 40, 400});
const std::vector<nnet3::SequenceEnd> kEnds{{3, 3}, {1, 1}, {0, 0}};

TEST(SequenceReverse, EachSequenceOverItsOwnLength) {
  const PassResult result = RunPasses(Scalar(Reverse("r", "input"), "r"), SameFrames(4), kPadded, kPadded, {}, kEnds);
  const Vector expected{4, 20, 100, 3, 10, 0, 2, 0, 0, 1, 0, 0};
  EXPECT_EQ(Values(result.output), expected);
  EXPECT_EQ(Values(result.input_deriv), expected);
}

TEST(SequenceReverse, AroundARecurrenceMakesItRunBackward) {
  const Nnet nnet =
      Scalar(Reverse("r", "input") + Layer("h", "NoOp dim=1", "Sum(r, IfDefined(Offset(Scale(0.5, h), -1)))") +
                 Reverse("back", "h"),
             "back");
  EXPECT_THAT(Values(RunPasses(nnet, SameFrames(4), kPadded, {}, {}, kEnds).output),
              ElementsAre(3.25, 20, 100, 4.5, 20, 0, 5, 0, 0, 4, 0, 0));
}

TEST(SequenceReverse, TakesAnyFirstFrameAndStepAndSomeOfTheOutputs) {
  const nnet3::Request request{.inputs = {{"input", nnet3::Times(-4, 5, 3)}}, .outputs = {{"output", {-1, 8}}}};
  const PassResult result =
      RunPasses(Scalar(Reverse("r", "input"), "r"), request, Matrix(5, 1, {1, 2, 3, 4, 5}), Matrix(2, 1, {10, 20}));
  EXPECT_THAT(Values(result.output), ElementsAre(4, 1));
  EXPECT_THAT(Values(result.input_deriv), ElementsAre(20, 0, 0, 10, 0));
}

TEST(SequenceReverse, IsRefusedInsideARecurrence) {
  EXPECT_THAT(ErrorOf([] { Scalar(Reverse("r", "Sum(input, IfDefined(Offset(r, -1)))"), "r"); }),
              Mentions("cycle through r"));
}

// Chunks with context and outputs at every third frame, that end at different frames.
struct Chunks {
  nnet3::Request request{.inputs = {{"input", nnet3::Times(-5, 29)}}, .outputs = {{"output", nnet3::Times(0, 7, 3)}}};
  std::vector<nnet3::SequenceEnd> ends{{23, 18}, {7, 6}, {14, 9}, {1, 0}};
  Matrix input = GaussianMatrix(29 * 4, 20, 1);
  Matrix deriv = GaussianMatrix(7 * 4, 30, 2);

  PassResult Run(const Nnet& nnet) const { return RunPasses(nnet, request, input, deriv, {}, ends); }
};

Matrix Sequence(const Matrix& all, int32_t n, int32_t frames) {
  Matrix own(frames, all.cols());
  for (int32_t f = 0; f < frames; ++f) std::copy_n(all.Row(4 * f + n).begin(), all.cols(), own.Row(f).begin());
  return own;
}

TEST(UnequalLengths, NothingDependsOnPaddingOrNeighbours) {
  const RecurrentLayer back{"a", "front", 1};
  const std::string optional_frames =
      Layer("a",
            "TimeHeightConvolution num-filters-in=4 num-filters-out=4 height-in=5 height-out=5 height-offsets=-1,0,1 "
            "time-offsets=-3,0,7 required-time-offsets=0",
            "front") +
      Layer("b",
            "RestrictedAttention key-dim=2 value-dim=11 num-left-inputs=1 num-right-inputs=3 time-stride=3 "
            "num-right-inputs-required=0",
            "a");
  for (const std::string& config :
       {BlstmpNetwork(true), BlstmpNetwork(true, 3), BlstmpNetwork(false), RecurrentNetwork(back.Gru(true), "a"),
        RecurrentNetwork(back.OutputGru(), "a"), RecurrentNetwork(back.ElementaryLstm(), "a"),
        RecurrentNetwork(optional_frames, "b", 16)}) {
    Nnet nnet = NnetFromConfigText(config);
    PrepareForTest(nnet);
    Chunks chunks;
    for (int32_t row = 0; row < chunks.input.rows(); ++row) {
      if (row / 4 - 5 > chunks.ends[row % 4].last_input) chunks.input(row, 0) = NAN;
    }
    const PassResult together = chunks.Run(nnet);
    Vector gradient(together.gradient.size());
    for (int32_t n = 0; n < 4; ++n) {
      const int32_t frames = chunks.ends[n].last_input + 6;
      const int32_t outputs = chunks.ends[n].last_output / 3 + 1;
      const PassResult alone = RunPasses(
          nnet, {.inputs = {{"input", nnet3::Times(-5, frames)}}, .outputs = {{"output", nnet3::Times(0, outputs, 3)}}},
          Sequence(chunks.input, n, frames), Sequence(chunks.deriv, n, outputs));
      EXPECT_LT(RelativeError(Sequence(together.output, n, outputs), alone.output), 1e-6);
      EXPECT_LT(RelativeError(Sequence(together.input_deriv, n, frames), alone.input_deriv), 1e-5);
      for (size_t i = 0; i < gradient.size(); ++i) gradient[i] += alone.gradient[i];
    }
    EXPECT_LT(RelativeError(together.gradient, gradient), 1e-5);
  }
}

TEST(SequenceReverse, HasTheOutputAndDerivativesOfAPositiveOffset) {
  for (const int32_t delay : {1, 2, 3}) {
    const PassResult reversed = Chunks().Run(NnetFromConfigText(BlstmpNetwork(true, delay)));
    const PassResult offset = Chunks().Run(NnetFromConfigText(BlstmpNetwork(false, delay)));
    EXPECT_LT(RelativeError(reversed.output, offset.output), 1e-6);
    EXPECT_LT(RelativeError(reversed.input_deriv, offset.input_deriv), 1e-5);
    EXPECT_LT(RelativeError(reversed.gradient, offset.gradient), 1e-5);
  }
}

TEST(SequenceReverse, LimitsOnDerivativesKeepTheirMeaning) {
  nnet3::Request request = SameFrames(4);
  request.min_deriv_time = 1;
  const Matrix ones(4, 1, {1, 1, 1, 1});
  const Nnet nnet = Scalar(Reverse("r", "input") + Reverse("back", "r"), "back");
  EXPECT_THAT(Values(RunPasses(nnet, request, ones, ones).input_deriv), ElementsAre(0, 1, 1, 1));
}

TEST(SequenceReverse, InferenceTakesWholeUtterancesUnasked) {
  const Nnet nnet = Scalar(Reverse("r", "input"), "r");
  const Matrix features = GaussianMatrix(4000, 1, 1);
  Vector expected = Values(features);
  std::reverse(expected.begin(), expected.end());
  EXPECT_EQ(Values(nnet3::Inference(nnet, {.acoustic_scale = 1}, {}).Compute(features, {})), expected);
}

TEST(Export, RefusesOtherUsesOfReversal) {
  const auto error = [](const std::string& type, const std::string& input, const std::string& last = "back") {
    Nnet nnet = Scalar(
        Reverse("r", "input") + Reverse("other", "Offset(input, 1)") + Layer("h", type, input) + Reverse("back", "h"),
        last);
    return ErrorOf([&] { nnet3::ExportForKaldi(nnet); });
  };
  EXPECT_EQ(error("NoOp dim=1", "Sum(r, IfDefined(Offset(h, -2)))"), "no error");
  EXPECT_THAT(error("NoOp dim=1", "r", "h"), Mentions("node 'output'", "reversal 'r'", "is an output"));
  EXPECT_THAT(error("NoOp dim=1", "Sum(r, input)"), Mentions("node 'h'", "also reads 'input'"));
  EXPECT_THAT(error("NoOp dim=1", "Sum(r, other)"), Mentions("node 'h'", "also reads"));
  EXPECT_THAT(error("NoOp dim=1", "Offset(r, 1)"), Mentions("node 'h'", "reads Offset(r, 1)"));
  EXPECT_THAT(error("NoOp dim=1", "Round(r, 2)"), Mentions("node 'h'", "reads Round(r, 2)"));
  EXPECT_THAT(error("Tdnn input-dim=1 output-dim=1 time-offsets=0,1", "r"), Mentions("node 'h'", "several frames"));
}

// Kaldi's scripts look for these to decide on shrinking a model.
TEST(RecurrentInfo, HasTheSaturationAndTheClippedProportion) {
  Nnet nnet = NnetFromConfigText(
      RecurrentNetwork(RecurrentLayer{"a", "front"}.Lstmp() + RecurrentLayer{"b", "a"}.OutputGru(), "b"));
  const Chunks chunks;
  RunPasses(nnet, chunks.request, chunks.input, chunks.deriv,
            {.coins = {Coins::Bit(Coin::kSelfRepair)}, .learner = &nnet});
  const std::string info = Info(nnet);
  for (const std::string gate : {"i_t_sigmoid", "f_t_sigmoid", "c_t_tanh", "o_t_sigmoid", "m_t_tanh"}) {
    EXPECT_THAT(info, ContainsRegex("type=LstmNonlinearityComponent[^\n]* " + gate +
                                    "=[{][^}\n]+deriv-avg=[^}\n]+mean=0.[0-9]+,"));
  }
  EXPECT_THAT(info, ContainsRegex("type=[^\n]*GruNonlinearityComponent[^\n]*deriv-avg=[^m\n]+mean=0.[0-9]+,"));
  EXPECT_THAT(info, ContainsRegex("type=BackpropTruncationComponent[^\n]*clipped-proportion=[0-9.]+,"));
}

}  // namespace
}  // namespace doppio::testing

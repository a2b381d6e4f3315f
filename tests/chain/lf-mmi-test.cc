#include "chain/lf-mmi.h"

#include <algorithm>

#include "chain/den-fst.h"
#include "chain/paths.h"
#include "cudamatrix/cu-matrix.h"
#include "support/context.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

constexpr int32_t kPdfs = 5;

struct PathSum {
  double log_total = 0;
  DoubleMatrix posteriors;
};

PathSum SumOver(const PathProbabilities& paths, const Matrix& y) {
  PathSum sum{0, DoubleMatrix(y.rows(), y.cols())};
  const auto score = [&](const auto& path) {
    double log_prob = std::log(path.second);
    for (int32_t t = 0; t < y.rows(); ++t) log_prob += y(t, path.first[t] - 1);
    return log_prob;
  };
  double best = -HUGE_VAL;
  for (const auto& path : paths) best = std::max(best, score(path));
  double total = 0;
  for (const auto& path : paths) total += std::exp(score(path) - best);
  sum.log_total = best + std::log(total);
  for (const auto& path : paths) {
    for (int32_t t = 0; t < y.rows(); ++t)
      sum.posteriors(t, path.first[t] - 1) += std::exp(score(path) - sum.log_total);
  }
  return sum;
}

// The leaky HMM as an ordinary graph: a jump may precede each arc, and the end.
Fst WithLeakAsArcs(const Fst& den_fst, double leak) {
  const std::vector<double> initial = chain::InitialProbabilities(den_fst);
  Fst graph = den_fst;
  graph.start = graph.AddState();
  for (int32_t s = 0; s < graph.NumStates(); ++s) {
    graph.states[s].final = -std::log1p(leak);
    const double jump = s == graph.start ? 1 + leak : leak;
    for (int32_t target = 0; target < den_fst.NumStates(); ++target) {
      for (Arc arc : den_fst.states[target].arcs) {
        arc.weight -= std::log(jump * initial[target]);
        graph.AddArc(s, arc);
      }
    }
  }
  return graph;
}

Matrix RandomOutput(Random& random, int32_t rows, float scale) {
  Matrix y(rows, kPdfs);
  for (float& value : y.values()) value = scale * random.Gaussian();
  return y;
}

// One sequence of a time-major minibatch.
Matrix SequenceOf(const Matrix& all, const chain::Supervision& supervision, int32_t n) {
  Matrix own(supervision.sequences[n].num_frames, all.cols());
  for (int32_t t = 0; t < own.rows(); ++t) {
    std::copy_n(all.Row(t * supervision.NumSequences() + n).data(), all.cols(), own.Row(t).data());
  }
  return own;
}

struct Outcome {
  chain::LfMmiResult result;
  Matrix deriv;
  Matrix xent_deriv;
};

Outcome Evaluate(const Fst& den_fst, const chain::LfMmiOptions& options, const chain::Supervision& supervision,
                 const Matrix& y, const Matrix& z, const Vector& deriv_weights = {}) {
  const chain::DenominatorGraph graph(den_fst);
  const CuMatrix output(y, supervision.NumSequences());
  const CuMatrix xent(z, supervision.NumSequences());
  CuMatrix deriv(Matrix(y.rows(), y.cols(), NAN), supervision.NumSequences());
  CuMatrix xent_deriv = deriv;
  const chain::LfMmiViews views{output.View(), deriv.View(), xent.View(), xent_deriv.View(), deriv_weights, true};
  const chain::LfMmiResult result = chain::LfMmi(graph, options).Compute(supervision, views);
  return {result, Download(deriv.View()), Download(xent_deriv.View())};
}

// The first sequence keeps to a self-loop of the denominator, so that the two are seen to belong together.
chain::Supervision RandomSupervision(Random& random, const Fst& den_fst, int32_t num_sequences, bool end_to_end) {
  chain::Supervision supervision{.weight = 0.5F, .label_dim = kPdfs, .end_to_end = end_to_end};
  for (int32_t n = 0; n < num_sequences; ++n) {
    const int32_t frames = random.Integer(2, 3);
    supervision.sequences.push_back(
        {end_to_end ? RandomCyclicGraph(random, 3, kPdfs) : RandomFrameGraph(random, frames, kPdfs), frames});
  }
  Fst& first = supervision.sequences[0].graph;
  for (int32_t s = 0; s < first.NumStates(); ++s) {
    for (Arc& arc : first.states[s].arcs) arc.ilabel = arc.olabel = den_fst.states[0].arcs[0].ilabel;
  }
  return supervision;
}

Outcome ByEnumeration(const Fst& den_fst, const chain::LfMmiOptions& options, const chain::Supervision& supervision,
                      const Matrix& y, const Matrix& z, const Vector& deriv_weights) {
  const Fst leaky = WithLeakAsArcs(den_fst, options.leaky_hmm_coefficient);
  const std::map<int32_t, PathProbabilities> den_paths{{2, PathsOf(leaky, 2)}, {3, PathsOf(leaky, 3)}};
  const double w = supervision.weight;
  Outcome expected{{}, Matrix(y.rows(), kPdfs), Matrix(y.rows(), kPdfs)};
  for (int32_t n = 0; n < supervision.NumSequences(); ++n) {
    const Matrix own = SequenceOf(y, supervision, n);
    Matrix clamped = own;
    for (float& value : clamped.values()) value = std::clamp(value, -30.0F, 30.0F);
    const PathSum num = SumOver(PathsOf(supervision.sequences[n].graph, own.rows()), own);
    const PathSum den = SumOver(den_paths.at(own.rows()), clamped);
    expected.result.objective += w * (num.log_total - den.log_total);
    expected.result.weight += w * own.rows();
    for (int32_t t = 0; t < own.rows(); ++t) {
      const int32_t row = t * supervision.NumSequences() + n;
      for (int32_t p = 0; p < kPdfs; ++p) {
        expected.result.l2 -= 0.5 * w * options.l2_regularize * own(t, p) * own(t, p);
        expected.result.xent += w * num.posteriors(t, p) * z(row, p);
        expected.deriv(row, p) =
            deriv_weights[row] *
            (w * (num.posteriors(t, p) - den.posteriors(t, p) - options.l2_regularize * own(t, p)) -
             2 * options.out_of_range_regularize * (own(t, p) - clamped(t, p)));
        expected.xent_deriv(row, p) = deriv_weights[row] * options.xent_regularize * w * num.posteriors(t, p);
      }
    }
  }
  return expected;
}

class LfMmiAgainstEnumeration : public ::testing::TestWithParam<std::tuple<int32_t, bool, float>> {};

TEST_P(LfMmiAgainstEnumeration, AgreesOnUnequalLengthsWithNanInThePadding) {
  const auto [num_sequences, end_to_end, output_scale] = GetParam();
  Random random(num_sequences);
  const Fst den_fst = RandomCyclicGraph(random, 4, kPdfs);
  const chain::Supervision supervision = RandomSupervision(random, den_fst, num_sequences, end_to_end);
  Matrix y = RandomOutput(random, supervision.MaxFrames() * num_sequences, output_scale);
  const Matrix z = RandomOutput(random, y.rows(), 1);
  Vector deriv_weights(y.rows());
  for (int32_t row = 0; row < y.rows(); ++row) {
    deriv_weights[row] = random.Uniform();
    if (row / num_sequences >= supervision.sequences[row % num_sequences].num_frames) y(row, 1) = NAN;
  }
  const chain::LfMmiOptions options{.l2_regularize = 0.01F, .leaky_hmm_coefficient = 0.1F, .xent_regularize = 0.2F};

  const Outcome expected = ByEnumeration(den_fst, options, supervision, y, z, deriv_weights);
  const Outcome found = Evaluate(den_fst, options, supervision, y, z, deriv_weights);
  EXPECT_EQ(found.result.failure, "");
  EXPECT_EQ(found.result.weight, expected.result.weight);
  EXPECT_NEAR(found.result.objective, expected.result.objective, 1e-5 * expected.result.weight * output_scale);
  EXPECT_NEAR(found.result.l2 / expected.result.l2, 1, 1e-5);
  EXPECT_NEAR(found.result.xent, expected.result.xent, 1e-4);
  EXPECT_LT(RelativeError(found.deriv, expected.deriv), 1e-5);
  EXPECT_LT(RelativeError(found.xent_deriv, expected.xent_deriv), 1e-5);
}

// The sizes reach every block width, and partial blocks. The larger scale passes the clamp.
INSTANTIATE_TEST_SUITE_P(Sizes, LfMmiAgainstEnumeration,
                         ::testing::Combine(::testing::Values(1, 6, 13, 37), ::testing::Bool(),
                                            ::testing::Values(1.0F, 25.0F)));

TEST(LfMmi, GivesTheSameBitsOnEveryRun) {
  Random random(1);
  const Fst den_fst = RandomCyclicGraph(random, 30, kPdfs);
  const chain::Supervision supervision = RandomSupervision(random, den_fst, 40, true);
  const Matrix y = RandomOutput(random, supervision.MaxFrames() * 40, 2);
  const ScopedThreads threads(3);
  const Outcome first = Evaluate(den_fst, {}, supervision, y, y);
  const Outcome second = Evaluate(den_fst, {}, supervision, y, y);
  EXPECT_EQ(first.result.objective, second.result.objective);
  EXPECT_EQ(first.deriv, second.deriv);
}

TEST(Numerator, KeepsAPathThatFallsFarBehindAndThenWins) {
  Fst graph{0, std::vector<Fst::State>(3)};
  for (const int32_t s : {1, 2}) {
    graph.AddArc(0, {s, s, 0, s});
    graph.AddArc(s, {s, s, 0, s});
    graph.states[s].final = 0;
  }
  Vector values;  // Pdf 1 loses 1000 nats in 20 frames, and then gains 1100.
  for (int32_t t = 0; t < 42; ++t) values.insert(values.end(), {t < 20 ? 0.0F : -50.0F, t < 20 ? -50.0F : 0.0F});
  const std::vector<int32_t> pdfs{0, 1};
  EXPECT_NEAR(chain::Numerator().Compute({graph, 42}, true, pdfs, values), -1000, 1e-6);
  EXPECT_FLOAT_EQ(values[1], 1);
}

class LfMmiFaults : public ::testing::Test {
 protected:
  Random random_{3};
  Fst den_fst_ = RandomCyclicGraph(random_, 4, kPdfs);
  chain::Supervision supervision_ = RandomSupervision(random_, den_fst_, 20, true);
  Matrix y_ = RandomOutput(random_, supervision_.MaxFrames() * 20, 1);
};

TEST_F(LfMmiFaults, LeavesOutAMinibatchWithASequenceThatHasNoPath) {
  for (Fst::State& state : supervision_.sequences[7].graph.states) state.final = kInfiniteCost;
  const Outcome outcome = Evaluate(den_fst_, {.xent_regularize = 1}, supervision_, y_, y_);
  EXPECT_THAT(outcome.result.failure, Mentions("sequence 7", "no path"));
  EXPECT_EQ(outcome.result.objective, -10 * outcome.result.weight);
  EXPECT_EQ(outcome.deriv, Matrix(y_.rows(), kPdfs));
  EXPECT_EQ(outcome.xent_deriv, Matrix(y_.rows(), kPdfs));
}

TEST_F(LfMmiFaults, DoesNotHideNan) {
  y_(0, 0) = NAN;
  EXPECT_TRUE(std::isnan(Evaluate(den_fst_, {}, supervision_, y_, y_).result.objective));
}

TEST_F(LfMmiFaults, NamesADenominatorWithTooManyPdfs) {
  den_fst_.AddArc(0, {9, 9, 1, 0});
  EXPECT_THAT(ErrorOf([&] { Evaluate(den_fst_, {}, supervision_, y_, y_); }), Mentions("5 outputs", "9 pdfs"));
}

TEST_F(LfMmiFaults, NamesADenominatorThatAcceptsNoneOfTheExamples) {
  const auto relabel = [](Fst& graph, int32_t label) {
    for (Fst::State& state : graph.states) {
      for (Arc& arc : state.arcs) arc.ilabel = arc.olabel = label;
    }
  };
  relabel(den_fst_, 1);
  for (chain::SequenceSupervision& sequence : supervision_.sequences) {
    relabel(sequence.graph, 2);
    sequence.graph.states[0].final = kInfiniteCost;
  }
  EXPECT_THAT(ErrorOf([&] { Evaluate(den_fst_, {}, supervision_, y_, y_); }), Mentions("den.fst", "another tree"));
}

TEST_F(LfMmiFaults, NamesANormalizationGraphGivenAsTheDenominator) {
  EXPECT_THAT(ErrorOf([&] { Evaluate(chain::MakeNormalizationFst(den_fst_), {}, supervision_, y_, y_); }),
              Mentions("normalization.fst"));
}

}  // namespace
}  // namespace doppio::testing

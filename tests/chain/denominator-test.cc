// The denominator's kernel on sequences too long to enumerate, against the plain recursion in double precision.

#include "base/random.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/lf-mmi.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

// As in a chain model, most arcs into a state share a pdf. Some states have no self-loop, two, or no other way in.
struct ChainLikeGraph {
  static constexpr int32_t kStates = 60;
  static constexpr int32_t kPdfs = 23;
  static constexpr double kLeak = 0.05;

  ChainLikeGraph() {
    Random random(1);
    for (int32_t s = 0; s < kStates; ++s) {
      initial.push_back(s % 2 == 0 ? 2.0F / kStates : 0);
      for (int32_t loop = 0; loop < (s + 1) % 3; ++loop) Add(s, s, random.Integer(0, kPdfs - 1), 0.3F);
      for (int32_t n = s % 7; n > 0; --n) {
        const int32_t to = random.Integer(3, kStates - 1);
        Add(s, to, random.Chance(0.1) ? random.Integer(0, kPdfs - 1) : to % kPdfs, random.Uniform() / 3);
      }
    }
  }

  void Add(int32_t from, int32_t to, int32_t pdf, float probability) {
    arcs.push_back({from, to, probability});
    pdfs.push_back(pdf);
  }

  // Sequence n of a minibatch with time-major rows. Returns ln Z.
  double Run(const Matrix& y, int32_t n, int32_t sequences, int32_t frames, DoubleMatrix& posteriors) const {
    const auto weight = [&](int32_t t, size_t a) {
      return arcs[a].probability * std::exp(double{y(t * sequences + n, pdfs[a])});
    };
    DoubleMatrix alpha(frames + 1, kStates);
    DoubleVector sums(frames + 1);
    std::copy(initial.begin(), initial.end(), alpha.Row(0).begin());
    double log_total = std::log1p(kLeak);
    for (int32_t t = 0; t <= frames; ++t) {
      for (const double value : alpha.Row(t)) sums[t] += value;
      log_total += std::log(sums[t]);
      for (int32_t s = 0; s < kStates; ++s) alpha(t, s) = alpha(t, s) / sums[t] + kLeak * initial[s];
      for (size_t a = 0; a < arcs.size() && t < frames; ++a)
        alpha(t + 1, arcs[a].to) += alpha(t, arcs[a].from) * weight(t, a);
    }
    DoubleVector beta(kStates, 1 / (1 + kLeak));
    for (int32_t t = frames - 1; t >= 0; --t) {
      double leaked = 0;
      for (int32_t s = 0; s < kStates; ++s) leaked += kLeak * initial[s] * beta[s];
      DoubleVector earlier(kStates);
      for (size_t a = 0; a < arcs.size(); ++a) {
        const double onward = weight(t, a) * (beta[arcs[a].to] + leaked) / sums[t + 1];
        earlier[arcs[a].from] += onward;
        posteriors(t * sequences + n, pdfs[a]) += alpha(t, arcs[a].from) * onward;
      }
      beta = earlier;
    }
    return log_total;
  }

  Vector initial;
  std::vector<DenominatorEmission> arcs;
  std::vector<int32_t> pdfs;
};

TEST(Denominator, StaysExactOverLongSequencesWithSharpOutputs) {
  constexpr int32_t kFrames = 400;
  const ChainLikeGraph graph;
  const CuDenominator on_device(graph.initial, graph.arcs, graph.pdfs);
  for (const int32_t sequences : {3, 14}) {
    Matrix y = GaussianMatrix(kFrames * sequences, ChainLikeGraph::kPdfs, sequences);
    for (float& value : y.values()) value = std::clamp(8 * value, -30.0F, 30.0F);
    std::vector<int32_t> lengths;
    DoubleVector log_totals;
    DoubleMatrix posteriors(y.rows(), y.cols());
    for (int32_t n = 0; n < sequences; ++n) {
      lengths.push_back(kFrames - 25 * n);
      log_totals.push_back(graph.Run(y, n, sequences, lengths[n], posteriors));
    }
    Arena scratch;
    const CuMatrix output(y, sequences);
    CuMatrix deriv(output.shape());
    const CuSums found = scratch.Array<double>(sequences);
    DenominatorForwardBackward(on_device.View(), ChainLikeGraph::kLeak, output.View(), scratch.Keep(lengths), found, 1,
                               deriv.View(), scratch);
    EXPECT_LT(RelativeError(Download(found), log_totals), 1e-6);
    EXPECT_LT(RelativeError(Download(deriv.View()), posteriors), 1e-5);
  }
}

}  // namespace
}  // namespace doppio::testing

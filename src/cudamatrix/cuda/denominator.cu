// The denominator on a GPU, a few launches per frame. The last index of every buffer is the sequence, so a warp follows
// one arc for 32 sequences and reads neighbouring floats. Each sum is gathered by one thread, with no atomics.

#include <array>
#include <cmath>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/lf-mmi.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

struct Trellis {
  DenominatorView graph;
  float leak;
  std::span<const int32_t> lengths;

  // The views are (frame, pdf or state, sequence).
  CuSubMatrix x;       // exp(clamp(y)), and 1 on padding.
  CuSubMatrix alpha;   // alpha' over the sum of alpha; one more frame than y.
  CuSubMatrix sums;    // That sum.
  CuSubMatrix beta;    // The derivative of ln Z by alpha', for the last two frames.
  CuSubMatrix offset;  // What the leak, and the end of a sequence, add to each beta.

  constexpr Shape FrameShape() const { return {1, alpha.sequences(), alpha.cols()}; }

  // The derivative of ln Z by alpha_t, before that is rescaled.
  constexpr float Later(int32_t t, int32_t state, int32_t n) const {
    return beta(t % 2, state, n) + offset(t % 2, 0, n);
  }
};

void Start(Trellis trellis, ConstCuSubMatrix y) {
  Map(trellis.x.shape(), [=] __device__(int32_t t, int32_t pdf, int32_t n) {
    const float value = t < trellis.lengths[n] ? y(t, n, pdf) : 0;
    trellis.x(t, pdf, n) = std::exp(std::fmin(std::fmax(value, -kChainOutputLimit), kChainOutputLimit));
  });
  Map(trellis.FrameShape(), [=] __device__(int32_t, int32_t state, int32_t n) {
    trellis.alpha(0, state, n) = trellis.graph.initial[state] * (1 + trellis.leak);
  });
}

void Forward(Trellis trellis, int32_t t) {
  SumColumns<1>(
      trellis.FrameShape(), {},
      [=] __device__(int32_t, int32_t i, int32_t n) {
        const DenominatorFan fan = trellis.graph.entering[i];
        float sum = 0;
        for (int32_t a = fan.begin; a < fan.end; ++a) {
          const DenominatorArc arc = trellis.graph.arcs[a];
          sum += arc.probability * trellis.x(t, arc.pdf, n) * trellis.alpha(t, arc.state, n);
        }
        trellis.alpha(t + 1, fan.state, n) = sum;
        return std::array<float, 1>{sum};
      },
      [=] __device__(int32_t n, const std::array<double, 1>& total) {
        trellis.sums(t + 1, 0, n) = static_cast<float>(total[0]);
      });
  Map(trellis.FrameShape(), [=] __device__(int32_t, int32_t state, int32_t n) {
    float& alpha = trellis.alpha(t + 1, state, n);
    alpha = alpha / trellis.sums(t + 1, 0, n) + trellis.leak * trellis.graph.initial[state];
  });
}

void SetLogProbs(Trellis trellis, CuSums log_probs) {
  MapRowsInLanes({1, trellis.alpha.cols(), 1}, [=] __device__(int32_t, int32_t n, Lanes lanes) {
    const double sum =
        lanes.Sum(trellis.lengths[n], [=](int32_t t) { return std::log(double{trellis.sums(t + 1, 0, n)}); });
    lanes.Once([=] { log_probs[n] = sum + std::log1p(double{trellis.leak}); });
  });
}

// A sequence's beta is 0 until t comes down to its end.
void Backward(Trellis trellis, int32_t t) {
  SumColumns<1>(
      trellis.FrameShape(), {},
      [=] __device__(int32_t, int32_t i, int32_t n) {
        const DenominatorFan fan = trellis.graph.leaving[i];
        float sum = 0;
        if (t < trellis.lengths[n]) {
          const float rescale = 1 / trellis.sums(t + 1, 0, n);
          for (int32_t a = fan.begin; a < fan.end; ++a) {
            const DenominatorArc arc = trellis.graph.arcs[a];
            sum += arc.probability * trellis.x(t, arc.pdf, n) * (trellis.Later(t + 1, arc.state, n) * rescale);
          }
        }
        trellis.beta(t % 2, fan.state, n) = sum;
        return std::array<float, 1>{trellis.graph.initial[fan.state] * sum};
      },
      [=] __device__(int32_t n, const std::array<double, 1>& mean) {
        trellis.offset(t % 2, 0, n) = trellis.leak * static_cast<float>(mean[0]) + (trellis.lengths[n] == t ? 1 : 0);
      });
}

void SetPosteriors(Trellis trellis, int32_t t, float scale, CuSubMatrix deriv) {
  const auto posterior = [=] __device__(int32_t, int32_t pdf, int32_t n) {
    const DenominatorView& graph = trellis.graph;
    float sum = 0;
    if (t < trellis.lengths[n] && pdf + 1 < std::ssize(graph.first_emission)) {
      const float rescale = 1 / trellis.sums(t + 1, 0, n);
      for (int32_t a = graph.first_emission[pdf]; a < graph.first_emission[pdf + 1]; ++a) {
        const DenominatorEmission arc = graph.emissions[a];
        sum += trellis.alpha(t, arc.from, n) * arc.probability * (trellis.Later(t + 1, arc.to, n) * rescale);
      }
    }
    deriv(t, n, pdf) = scale * sum * trellis.x(t, pdf, n);
  };
  Map({1, deriv.cols(), deriv.sequences()}, posterior, 1);
}

}  // namespace

void DenominatorForwardBackward(DenominatorView graph, float leak, ConstCuSubMatrix y, std::span<const int32_t> lengths,
                                CuSums log_probs, float scale, CuSubMatrix deriv, Arena& scratch) {
  const int32_t frames = y.frames();
  const int32_t sequences = y.sequences();
  const auto states = static_cast<int32_t>(graph.initial.size());
  const Trellis trellis{graph,
                        leak,
                        lengths,
                        scratch.Matrix({frames, y.cols(), sequences}),
                        scratch.Matrix({frames + 1, states, sequences}),
                        scratch.Matrix({frames + 1, 1, sequences}),
                        scratch.Matrix({2, states, sequences}),
                        scratch.Matrix({2, 1, sequences})};
  Start(trellis, y);
  for (int32_t t = 0; t < frames; ++t) Forward(trellis, t);
  SetLogProbs(trellis, log_probs);
  if (deriv.empty()) return;
  for (int32_t t = frames - 1; t >= 0; --t) {
    Backward(trellis, t + 1);
    SetPosteriors(trellis, t, scale, deriv);
  }
}

}  // namespace doppio::DOPPIO_BACKEND

// The denominator on a GPU. Each recursion is one launch, in which a block takes one sequence through all its frames.
// Each sum over arcs is gathered by one thread.

#include <cmath>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/lf-mmi.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

struct Trellis {
  DenominatorView graph;
  float leak;
  std::span<const int32_t> lengths;

  // Padding is neither written nor read.
  CuSubMatrix x;      // exp(clamp(y))
  CuSubMatrix alpha;  // alpha'_t over the sum of alpha_t; one more frame than y.
  CuSubMatrix sums;   // At t, the sum of alpha_t+1.
  CuSubMatrix later;  // At t, the derivative of ln Z by alpha_t+1, before that is rescaled.

  constexpr int32_t states() const { return alpha.cols(); }

  __device__ float Gather(DenominatorFan fan, const float* emitted, const float* other_end) const {
    float sum = 0;
    for (int32_t a = fan.begin; a < fan.end; ++a) {
      const DenominatorArc arc = graph.arcs[a];
      sum += arc.probability * emitted[arc.pdf] * other_end[arc.state];
    }
    return sum;
  }
};

template <uint32_t kSize>
struct Forward {
  static constexpr uint32_t kThreads = kSize;
  static constexpr uint32_t kSharedBytes = kThreads / kWarp * sizeof(double);

  Trellis trellis;
  CuSums log_probs;

  __device__ void operator()(uint32_t block) const {
    const auto n = static_cast<int32_t>(block);
    const DenominatorView& graph = trellis.graph;
    for (int32_t s = threadIdx.x; s < trellis.states(); s += kThreads)
      trellis.alpha(0, n, s) = graph.initial[s] * (1 + trellis.leak);
    for (int32_t t = 0; t < trellis.lengths[n]; ++t) {
      __syncthreads();
      float* const next = trellis.alpha.Row(t + 1, n);
      float own = 0;
      for (int32_t i = threadIdx.x; i < trellis.states(); i += kThreads) {
        const DenominatorFan fan = graph.entering[i];
        own += next[fan.state] = trellis.Gather(fan, trellis.x.Row(t, n), trellis.alpha.Row(t, n));
      }
      const auto sum = static_cast<float>(BlockSum(own, SharedMemory<double>()));
      for (int32_t s = threadIdx.x; s < trellis.states(); s += kThreads)
        next[s] = next[s] / sum + trellis.leak * graph.initial[s];
      if (threadIdx.x == 0) trellis.sums(t, n, 0) = sum;
    }
    __syncthreads();
    double own = 0;
    for (int32_t t = threadIdx.x; t < trellis.lengths[n]; t += kThreads) own += std::log(double{trellis.sums(t, n, 0)});
    const double sum = BlockSum(own, SharedMemory<double>());
    if (threadIdx.x == 0) log_probs[n] = sum + std::log1p(double{trellis.leak});
  }
};

template <uint32_t kSize>
struct Backward {
  static constexpr uint32_t kThreads = kSize;
  static constexpr uint32_t kSharedBytes = kThreads / kWarp * sizeof(double);

  Trellis trellis;

  __device__ void operator()(uint32_t block) const {
    const auto n = static_cast<int32_t>(block);
    const int32_t last = trellis.lengths[n] - 1;
    for (int32_t s = threadIdx.x; last >= 0 && s < trellis.states(); s += kThreads)
      trellis.later(last, n, s) = 1 / trellis.sums(last, n, 0);
    for (int32_t t = last; t > 0; --t) {
      __syncthreads();
      float* const beta = trellis.later.Row(t - 1, n);
      float own = 0;
      for (int32_t i = threadIdx.x; i < trellis.states(); i += kThreads) {
        const DenominatorFan fan = trellis.graph.leaving[i];
        beta[fan.state] = trellis.Gather(fan, trellis.x.Row(t, n), trellis.later.Row(t, n));
        own += trellis.graph.initial[fan.state] * beta[fan.state];
      }
      const float leaked = trellis.leak * static_cast<float>(BlockSum(own, SharedMemory<double>()));
      const float rescale = 1 / trellis.sums(t - 1, n, 0);
      for (int32_t s = threadIdx.x; s < trellis.states(); s += kThreads) beta[s] = (beta[s] + leaked) * rescale;
    }
  }
};

template <uint32_t kThreads>
void Recur(Trellis trellis, CuSums log_probs, bool backward) {
  Launch(trellis.x.sequences(), Forward<kThreads>{trellis, log_probs});
  if (backward) Launch(trellis.x.sequences(), Backward<kThreads>{trellis});
}

void Exponentiate(ConstCuSubMatrix y, std::span<const int32_t> lengths, CuSubMatrix x) {
  Map(y.shape(), [=] __device__(int32_t t, int32_t n, int32_t pdf) {
    if (t < lengths[n])
      x(t, n, pdf) = std::exp(std::fmin(std::fmax(y(t, n, pdf), -kChainOutputLimit), kChainOutputLimit));
  });
}

void SetPosteriors(Trellis trellis, float scale, CuSubMatrix deriv) {
  const auto posterior = [=] __device__(int32_t t, int32_t n, int32_t pdf) {
    const DenominatorView& graph = trellis.graph;
    float sum = 0;
    if (t < trellis.lengths[n] && pdf + 1 < std::ssize(graph.first_emission)) {
      const float* const alpha = trellis.alpha.Row(t, n);
      const float* const later = trellis.later.Row(t, n);
      for (int32_t a = graph.first_emission[pdf]; a < graph.first_emission[pdf + 1]; ++a) {
        const DenominatorEmission arc = graph.emissions[a];
        sum += alpha[arc.from] * arc.probability * later[arc.to];
      }
      sum *= scale * trellis.x(t, n, pdf);
    }
    deriv(t, n, pdf) = sum;
  };
  Map(deriv.shape(), posterior);
}

}  // namespace

void DenominatorForwardBackward(DenominatorView graph, float leak, ConstCuSubMatrix y, std::span<const int32_t> lengths,
                                CuSums log_probs, float scale, CuSubMatrix deriv, Arena& scratch) {
  constexpr uint32_t kFewThreads = 2 * kWarp;
  constexpr uint32_t kManyThreads = 768;  // With more, registers would spill.
  const auto states = static_cast<int32_t>(graph.initial.size());
  const Trellis trellis{graph,
                        leak,
                        lengths,
                        scratch.Matrix(y.shape()),
                        scratch.Matrix({y.frames() + 1, y.sequences(), states}),
                        scratch.Matrix({y.frames(), y.sequences(), 1}),
                        scratch.Matrix({deriv.frames(), deriv.sequences(), states})};
  Exponentiate(y, lengths, trellis.x);
  (graph.initial.size() <= 4 * kFewThreads ? Recur<kFewThreads> : Recur<kManyThreads>)(trellis, log_probs,
                                                                                       !deriv.empty());
  SetPosteriors(trellis, scale, deriv);
}

}  // namespace doppio::DOPPIO_BACKEND

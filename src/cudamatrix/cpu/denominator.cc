// The denominator on the CPU. A vector holds one state, or one pdf, of a block of sequences, so an arc costs the same
// few instructions for the whole block. Blocks are independent, and a thread takes one through all its frames.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/lf-mmi.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/denominator.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

#ifndef DOPPIO_DENOMINATOR_BLOCK_DEFINED
#define DOPPIO_DENOMINATOR_BLOCK_DEFINED
namespace doppio {

constexpr int32_t kWidestBlock = 16;
constexpr int32_t kNarrowestBlock = 4;

// The last index of every buffer is the sequence, with `width` entries.
struct DenominatorBlock {
  DenominatorView graph;
  float leak;
  float scale;
  ConstCuSubMatrix y;
  CuSubMatrix deriv;
  const int32_t* lengths;
  double* log_probs;
  int32_t width;
  int32_t frames;  // Of the longest sequence.

  float* emissions;   // frames x pdfs: x
  float* alpha;       // (frames + 1) x states: alpha' over the sum of alpha
  float* sums;        // frames + 1: that sum
  float* beta;        // 2 x states
  float* posteriors;  // pdfs
};

}  // namespace doppio
#endif

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

template <typename Tag>
void LoadEmissions(Tag d, const DenominatorBlock& block, int32_t t, float* HWY_RESTRICT x) {
  const size_t width = hn::Lanes(d);
  const size_t num_pdfs = block.y.cols();
  std::fill_n(x, num_pdfs * width, 0.0F);
  for (int32_t n = 0; n < block.y.sequences(); ++n) {
    if (t >= block.lengths[n]) continue;
    const float* row = block.y.Row(t, n);
    for (size_t pdf = 0; pdf < num_pdfs; ++pdf) x[pdf * width + n] = row[pdf];
  }
  ForEachVector(num_pdfs * width, [x](auto tag, int64_t i) HWY_ATTR {
    const auto limit = hn::Set(tag, kChainOutputLimit);
    hn::StoreU(hn::Exp(tag, hn::Min(hn::Max(hn::LoadU(tag, x + i), hn::Neg(limit)), limit)), tag, x + i);
  });
}

template <typename Tag>
void Forward(Tag d, const DenominatorBlock& block) {
  const size_t width = hn::Lanes(d);
  const ConstCuSubVector initial = block.graph.initial;
  const DenominatorArc* arcs = block.graph.arcs.data();
  const float leak = block.leak;
  float* alpha = block.alpha;
  for (size_t s = 0; s < initial.size(); ++s) hn::StoreU(hn::Set(d, initial[s] * (1 + leak)), d, alpha + s * width);
  hn::StoreU(hn::Set(d, 1.0F), d, block.sums);

  for (int32_t t = 0; t < block.frames; ++t, alpha += initial.size() * width) {
    float* x = block.emissions + t * width * block.y.cols();
    LoadEmissions(d, block, t, x);
    float* next = alpha + initial.size() * width;
    const auto add = [&](const DenominatorArc& arc, auto sum) HWY_ATTR {
      const auto weight = hn::Mul(hn::Set(d, arc.probability), hn::LoadU(d, x + arc.pdf * width));
      return hn::MulAdd(weight, hn::LoadU(d, alpha + arc.state * width), sum);
    };
    auto total = hn::Zero(d);
    for (const DenominatorFan fan : block.graph.entering) {
      auto even = hn::Zero(d);
      auto odd = hn::Zero(d);
      int32_t a = fan.begin;
      for (; a + 1 < fan.end; a += 2) {
        even = add(arcs[a], even);
        odd = add(arcs[a + 1], odd);
      }
      if (a < fan.end) even = add(arcs[a], even);
      even = hn::Add(even, odd);
      hn::StoreU(even, d, next + fan.state * width);
      total = hn::Add(total, even);
    }
    hn::StoreU(total, d, block.sums + (t + 1) * width);
    const auto rescale = hn::Div(hn::Set(d, 1.0F), total);
    for (size_t s = 0; s < initial.size(); ++s) {
      const auto leaked = hn::Set(d, leak * initial[s]);
      hn::StoreU(hn::MulAdd(hn::LoadU(d, next + s * width), rescale, leaked), d, next + s * width);
    }
  }

  for (int32_t n = 0; n < block.y.sequences(); ++n) {
    double log_prob = std::log1p(double{leak});
    for (int32_t t = 1; t <= block.lengths[n]; ++t) log_prob += std::log(double{block.sums[t * width + n]});
    block.log_probs[n] = log_prob;
  }
}

// Turns the derivative of ln Z by alpha'_t into that by alpha_t. A sequence's beta is 0 until t comes down to its end.
template <typename Tag>
void LeakBackward(Tag d, const DenominatorBlock& block, int32_t t, float* beta) {
  const size_t width = hn::Lanes(d);
  const ConstCuSubVector initial = block.graph.initial;
  std::array<float, kWidestBlock> ends_here{};
  for (int32_t n = 0; n < block.y.sequences(); ++n) ends_here[n] = block.lengths[n] == t ? 1 : 0;
  auto mean = hn::Zero(d);
  for (size_t s = 0; s < initial.size(); ++s) {
    mean = hn::MulAdd(hn::Set(d, initial[s]), hn::LoadU(d, beta + s * width), mean);
  }
  const auto offset = hn::MulAdd(hn::Set(d, block.leak), mean, hn::LoadU(d, ends_here.data()));
  const auto rescale = hn::Div(hn::Set(d, 1.0F), hn::LoadU(d, block.sums + t * width));
  for (size_t s = 0; s < initial.size(); ++s) {
    hn::StoreU(hn::Mul(hn::Add(hn::LoadU(d, beta + s * width), offset), rescale), d, beta + s * width);
  }
}

template <typename Tag>
void Backward(Tag d, const DenominatorBlock& block) {
  const size_t width = hn::Lanes(d);
  const size_t num_pdfs = block.y.cols();
  const size_t frame_size = block.graph.initial.size() * width;
  const DenominatorArc* arcs = block.graph.arcs.data();
  float* posteriors = block.posteriors;
  float* beta = block.beta;
  float* later = beta + frame_size;
  std::fill_n(later, frame_size, 0.0F);

  for (int32_t t = block.frames - 1; t >= 0; --t, std::swap(beta, later)) {
    LeakBackward(d, block, t + 1, later);
    const float* x = block.emissions + t * width * num_pdfs;
    const float* alpha = block.alpha + t * frame_size;
    const auto scale = hn::Set(d, block.scale);
    std::fill_n(posteriors, num_pdfs * width, 0.0F);
    for (const DenominatorFan fan : block.graph.leaving) {
      const auto occupancy = hn::Mul(hn::LoadU(d, alpha + fan.state * width), scale);
      auto sum = hn::Zero(d);
      for (int32_t a = fan.begin; a < fan.end; ++a) {
        const DenominatorArc arc = arcs[a];
        const auto weight = hn::Mul(hn::Set(d, arc.probability), hn::LoadU(d, x + arc.pdf * width));
        const auto onward = hn::Mul(weight, hn::LoadU(d, later + arc.state * width));
        float* posterior = posteriors + arc.pdf * width;
        hn::StoreU(hn::MulAdd(occupancy, onward, hn::LoadU(d, posterior)), d, posterior);
        sum = hn::Add(sum, onward);
      }
      hn::StoreU(sum, d, beta + fan.state * width);
    }
    for (int32_t n = 0; n < block.y.sequences(); ++n) {
      float* row = block.deriv.Row(t, n);
      for (size_t pdf = 0; pdf < num_pdfs; ++pdf) row[pdf] = posteriors[pdf * width + n];
    }
  }
  for (int32_t t = block.frames; t < block.y.frames(); ++t) {
    for (int32_t n = 0; n < block.y.sequences(); ++n) std::fill_n(block.deriv.Row(t, n), num_pdfs, 0.0F);
  }
}

template <size_t kWidth>
void RunBlockOfWidth(const DenominatorBlock& block) {
  const hn::CappedTag<float, kWidth> d;
  Forward(d, block);
  if (!block.deriv.empty()) Backward(d, block);
}

void RunDenominatorBlock(const DenominatorBlock& block) {
  if (block.width <= kNarrowestBlock) return RunBlockOfWidth<kNarrowestBlock>(block);
  if (block.width < kWidestBlock) return RunBlockOfWidth<kWidestBlock / 2>(block);
  RunBlockOfWidth<kWidestBlock>(block);
}

int32_t WidestDenominatorBlock() { return static_cast<int32_t>(hn::Lanes(hn::CappedTag<float, kWidestBlock>())); }

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(RunDenominatorBlock);
HWY_EXPORT(WidestDenominatorBlock);

void DenominatorForwardBackward(DenominatorView graph, float leak, ConstCuSubMatrix y, std::span<const int32_t> lengths,
                                CuSums log_probs, float scale, CuSubMatrix deriv, Arena& scratch) {
  // Narrower blocks, as long as that still gives each a thread of its own.
  int32_t width = HWY_DYNAMIC_DISPATCH(WidestDenominatorBlock)();
  while (width > kNarrowestBlock && CeilDiv(y.sequences(), width / 2) <= NumThreads()) width /= 2;
  const int32_t num_blocks = CeilDiv(y.sequences(), width);

  const size_t frames = y.frames();
  const size_t pdfs = static_cast<size_t>(y.cols()) * width;
  const size_t states = graph.initial.size() * width;
  const auto per_thread = RoundUp<size_t>((frames + 1) * (pdfs + states + width) + 2 * states, kWidestBlock);
  float* const memory = scratch.Vector(per_thread * NumPieces(num_blocks, 1)).data();

  ParallelFor(num_blocks, 1, [&](int piece, int64_t begin, int64_t end) {
    DenominatorBlock block{.graph = graph, .leak = leak, .scale = scale, .width = width};
    block.emissions = memory + piece * per_thread;
    block.posteriors = block.emissions + frames * pdfs;
    block.alpha = block.posteriors + pdfs;
    block.beta = block.alpha + (frames + 1) * states;
    block.sums = block.beta + 2 * states;
    for (auto first = static_cast<int32_t>(begin * width); first < end * width; first += width) {
      const int32_t count = std::min(width, y.sequences() - first);
      block.y = y.Sequences(first, count);
      if (!deriv.empty()) block.deriv = deriv.Sequences(first, count);
      block.lengths = &lengths[first];
      block.log_probs = &log_probs[first];
      block.frames = *std::max_element(block.lengths, block.lengths + count);
      HWY_DYNAMIC_DISPATCH(RunDenominatorBlock)(block);
    }
  });
}

}  // namespace doppio::cpu
#endif

// The denominator on the CPU. A vector holds one state, or one pdf, of a block of sequences, so an arc costs the same
// few instructions for the whole block. Blocks are independent, and a thread takes one through all its frames.
//
// Alpha is stored as the arcs leave it. Its rescaling and its leak are applied to each sum that reads it.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/cpu/simd-targets.h"
#include "cudamatrix/host/grouped-denominator.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/denominator.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/tile-inl.h"

#ifndef DOPPIO_DENOMINATOR_BLOCK_DEFINED
#define DOPPIO_DENOMINATOR_BLOCK_DEFINED
namespace doppio {

constexpr int32_t kWidestBlock = 16;
constexpr int32_t kNarrowestBlock = 4;

// The last index of every buffer is the sequence, with `width` entries.
struct DenominatorBlock {
  const cudamatrix::GroupedDenominator& graph;
  float leak;
  float scale;
  ConstCuSubMatrix y;
  CuSubMatrix deriv;
  const int32_t* lengths;
  double* log_probs;
  int32_t width;
  int32_t frames;  // Of the longest sequence.

  float* emissions;   // pdfs: x, of one frame
  float* posteriors;  // pdfs
  float* alpha;       // (frames + 1) x states
  float* sums;        // frames + 1: of alpha
  float* beta;        // states
  float* onward;      // groups: x times the destination's beta
};

}  // namespace doppio
#endif

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

using Grouped = cudamatrix::GroupedDenominator;

// 1 in the lanes whose sequence has a length that passes the test, and 0 in the others.
template <typename Tag, typename Test>
auto LanesWhere(Tag d, const DenominatorBlock& block, Test test) {
  std::array<float, kWidestBlock> flags{};
  for (int32_t n = 0; n < block.y.sequences(); ++n) flags[n] = test(block.lengths[n]) ? 1 : 0;
  return hn::LoadU(d, flags.data());
}

// Each pass makes them anew, which is quicker than fetching them from memory. Padding gets 1.
template <typename Tag>
void LoadEmissions(Tag d, const DenominatorBlock& block, int32_t t) {
  const auto width = static_cast<int64_t>(hn::Lanes(d));
  float* const x = block.emissions;
  TransposeBlock<false>(block.y.Row(t, 0), block.y.row_stride(), block.y.sequences(), block.y.cols(), x, width);
  const auto live = hn::Gt(LanesWhere(d, block, [t](int32_t length) { return t < length; }), hn::Zero(d));
  const auto limit = hn::Set(d, kChainOutputLimit);
  for (int64_t i = 0; i < block.y.cols() * width; i += width) {
    auto power = hn::Zero(d);
    auto rest = hn::Zero(d);
    SplitExp(d, hn::Min(hn::Max(hn::IfThenElseZero(live, hn::LoadU(d, x + i)), hn::Neg(limit)), limit), power, rest);
    hn::StoreU(hn::MulAdd(power, rest, power), d, x + i);
  }
}

// The sum of the next terms' probabilities times the values that they index.
template <typename Tag>
HWY_INLINE auto SumTerms(Tag d, const float* values, int32_t count, const Grouped::Term*& term) {
  const auto add = [&](const Grouped::Term& each, auto sum) HWY_ATTR {
    return hn::MulAdd(hn::Set(d, each.probability), hn::LoadU(d, values + each.index * hn::Lanes(d)), sum);
  };
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  for (; count > 1; count -= 2, term += 2) {
    even = add(term[0], even);
    odd = add(term[1], odd);
  }
  if (count > 0) even = add(*term++, even);
  return hn::Add(even, odd);
}

// One frame's alpha', over the sum of alpha.
template <typename Tag>
class LeakyAlpha {
 public:
  LeakyAlpha(const DenominatorBlock& block, int32_t t)
      : values_(block.alpha + t * block.graph.states.size() * hn::Lanes(kTag)),
        rescale_(hn::Div(hn::Set(kTag, 1.0F), hn::LoadU(kTag, block.sums + t * hn::Lanes(kTag)))),
        leak_(block.leak) {}

  // Times the probability of the state's self-loop.
  HWY_INLINE auto Looping(size_t s, Grouped::State state) const {
    return hn::Mul(hn::Set(kTag, state.loop_probability),
                   Leaked(hn::LoadU(kTag, values_ + s * hn::Lanes(kTag)), state.initial));
  }

  // Summed over the group's arcs, times their probabilities.
  HWY_INLINE auto Entering(Grouped::Group group, const Grouped::Term*& term) const {
    return Leaked(SumTerms(kTag, values_, group.num_terms, term), group.initial);
  }

 private:
  static constexpr Tag kTag{};

  HWY_INLINE auto Leaked(hn::Vec<Tag> raw, float initial) const {
    return hn::MulAdd(raw, rescale_, hn::Set(kTag, leak_ * initial));
  }

  const float* values_;
  hn::Vec<Tag> rescale_;
  float leak_;
};

template <typename Tag>
void Forward(Tag d, const DenominatorBlock& block) {
  const size_t width = hn::Lanes(d);
  const std::span<const Grouped::State> states = block.graph.states;
  const std::span<const Grouped::Group> groups = block.graph.groups;
  for (size_t s = 0; s < states.size(); ++s) hn::StoreU(hn::Set(d, states[s].initial), d, block.alpha + s * width);
  hn::StoreU(hn::Set(d, 1.0F), d, block.sums);
  const auto x = [=, emissions = block.emissions](int32_t pdf)
                     HWY_ATTR { return hn::LoadU(d, emissions + pdf * width); };

  for (int32_t t = 0; t < block.frames; ++t) {
    LoadEmissions(d, block, t);
    const LeakyAlpha<Tag> alpha(block, t);
    float* const next = block.alpha + (t + 1) * states.size() * width;
    const Grouped::Term* term = block.graph.entering.data();
    auto total = hn::Zero(d);
    for (size_t s = 0; s < states.size(); ++s) {
      const auto sum = hn::MulAdd(alpha.Entering(groups[s], term), x(groups[s].pdf),
                                  hn::Mul(alpha.Looping(s, states[s]), x(states[s].loop_pdf)));
      hn::StoreU(sum, d, next + s * width);
      total = hn::Add(total, sum);
    }
    for (const Grouped::Group group : groups.subspan(states.size())) {
      const auto sum = hn::Mul(alpha.Entering(group, term), x(group.pdf));
      AddTo(d, sum, next + group.state * width);
      total = hn::Add(total, sum);
    }
    hn::StoreU(total, d, block.sums + (t + 1) * width);
  }

  for (int32_t n = 0; n < block.y.sequences(); ++n) {
    double log_prob = std::log1p(double{block.leak});
    for (int32_t t = 1; t <= block.lengths[n]; ++t) log_prob += std::log(double{block.sums[t * width + n]});
    block.log_probs[n] = log_prob;
  }
}

// Sets the posteriors of frame t, and takes beta across its arcs as far as `onward` and the self-loops. `mean` is the
// sum of beta times the initial probabilities, and is returned for those self-loops. A state's largest group gets what
// the others leave of the state's posterior, so its arcs are not read.
template <typename Tag, typename V>
V SharePosteriors(Tag d, const DenominatorBlock& block, int32_t t, V mean) {
  const size_t width = hn::Lanes(d);
  const std::span<const Grouped::State> states = block.graph.states;
  const std::span<const Grouped::Group> groups = block.graph.groups;
  float* const beta = block.beta;
  float* const onward = block.onward;
  float* const posteriors = block.posteriors;
  const auto x = [=, emissions = block.emissions](int32_t pdf)
                     HWY_ATTR { return hn::LoadU(d, emissions + pdf * width); };
  const LeakyAlpha<Tag> alpha(block, t);
  const float* const next = block.alpha + (t + 1) * states.size() * width;

  // The derivative of scale * ln Z by the next alpha. It is 0 until t comes down to the sequence's end.
  const V ends = LanesWhere(d, block, [t](int32_t length) { return length == t + 1; });
  const V offset = hn::MulAdd(hn::Set(d, block.leak), mean, hn::Mul(ends, hn::Set(d, block.scale)));
  const V rescale = hn::Div(hn::Set(d, 1.0F), hn::LoadU(d, block.sums + (t + 1) * width));
  const auto later = [=](size_t s)
                         HWY_ATTR { return hn::Mul(hn::Add(hn::LoadU(d, beta + s * width), offset), rescale); };

  std::fill_n(posteriors, block.y.cols() * width, 0.0F);
  const Grouped::Term* term = block.graph.entering.data() + block.graph.first_minor_term;
  for (size_t g = states.size(); g < groups.size(); ++g) {
    const V through = hn::Mul(x(groups[g].pdf), later(groups[g].state));
    const V posterior = hn::Mul(alpha.Entering(groups[g], term), through);
    hn::StoreU(through, d, onward + g * width);
    AddTo(d, posterior, posteriors + groups[g].pdf * width);
    AddTo(d, hn::Neg(posterior), posteriors + groups[groups[g].state].pdf * width);
  }
  mean = hn::Zero(d);
  for (size_t s = 0; s < states.size(); ++s) {
    const Grouped::State state = states[s];
    const int32_t pdf = groups[s].pdf;
    const V own = later(s);
    const V around = hn::Mul(x(state.loop_pdf), own);
    const V looping = hn::Mul(alpha.Looping(s, state), around);
    AddTo(d, looping, posteriors + state.loop_pdf * width);
    AddTo(d, hn::MulSub(hn::LoadU(d, next + s * width), own, looping), posteriors + pdf * width);
    hn::StoreU(hn::Mul(x(pdf), own), d, onward + s * width);
    const V looped = hn::Mul(hn::Set(d, state.loop_probability), around);
    hn::StoreU(looped, d, beta + s * width);
    mean = hn::MulAdd(hn::Set(d, state.initial), looped, mean);
  }
  return mean;
}

template <typename Tag>
void Backward(Tag d, const DenominatorBlock& block) {
  const size_t width = hn::Lanes(d);
  const size_t frame_size = block.graph.states.size() * width;
  const Grouped::State* const states = block.graph.states.data();
  float* const beta = block.beta;
  const float* const onward = block.onward;
  std::fill_n(beta, frame_size, 0.0F);
  auto mean = hn::Zero(d);
  for (int32_t t = block.frames - 1; t >= 0; --t) {
    LoadEmissions(d, block, t);
    mean = SharePosteriors(d, block, t, mean);
    const Grouped::Term* term = block.graph.leaving.data();
    const float* wanted = block.alpha + std::max(t - 1, 0) * frame_size;  // It has long left the cache.
    for (const Grouped::Fan fan : block.graph.fans) {
      __builtin_prefetch(wanted, 0, 2);
      wanted += width;
      const auto sum = SumTerms(d, onward, fan.num_terms, term);
      AddTo(d, sum, beta + fan.state * width);
      mean = hn::MulAdd(hn::Set(d, states[fan.state].initial), sum, mean);
    }
    TransposeBlock<false>(block.posteriors, static_cast<int64_t>(width), block.y.cols(), block.y.sequences(),
                          block.deriv.Row(t, 0), block.deriv.row_stride());
  }
  for (int32_t t = block.frames; t < block.y.frames(); ++t) {
    for (int32_t n = 0; n < block.y.sequences(); ++n) std::fill_n(block.deriv.Row(t, n), block.y.cols(), 0.0F);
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
  const size_t states = graph.grouped->states.size() * width;
  const size_t groups = graph.grouped->groups.size() * width;
  const auto per_thread = RoundUp<size_t>((frames + 1) * (states + width) + 2 * pdfs + states + groups, kWidestBlock);
  float* const memory = scratch.Vector(per_thread * NumPieces(num_blocks, 1)).data();

  ParallelFor(num_blocks, 1, [&](int piece, int64_t begin, int64_t end) {
    DenominatorBlock block{.graph = *graph.grouped, .leak = leak, .scale = scale, .width = width};
    block.emissions = memory + piece * per_thread;
    block.posteriors = block.emissions + pdfs;
    block.alpha = block.posteriors + pdfs;
    block.beta = block.alpha + (frames + 1) * states;
    block.onward = block.beta + states;
    block.sums = block.onward + groups;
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

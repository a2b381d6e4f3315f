#include "cudamatrix/spec-augment.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/elementwise.h"
#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

using Interval = SpecAugmentDraws::Interval;
using Sequence = SpecAugmentDraws::Sequence;

// floor(proportion * length), safe from proportions such as 0.04 that a float holds slightly too low.
constexpr int32_t ShareOf(float proportion, int32_t length) {
  return static_cast<int32_t>(double{proportion} * length + 1e-4);
}

DOPPIO_DEVICE Interval DrawInterval(MaskAxis axis, int32_t length, MaskSampling sampling, bool is_time,
                                    RandomStream random) {
  const int32_t cap = axis.max_width >= 0 ? std::min(axis.max_width, length) : length;
  if (sampling == MaskSampling::kNemo) {
    const double limit = std::min<double>(double{axis.max_proportion} * length, cap);
    const auto width = static_cast<int32_t>(random.Uniform(0) * limit);
    const int32_t start = random.Integer(1, 0, std::max(length - width - 1, 0));
    return {start, start + width};
  }
  const int32_t least = sampling == MaskSampling::kNemoLegacy && is_time ? 1 : 0;
  const int32_t limit = std::min(std::max(ShareOf(axis.max_proportion, length), least), cap);
  const int32_t width = random.Integer(0, 0, limit);
  const int32_t last_start = sampling == MaskSampling::kInclusive ? length - width : std::max(length - limit, least);
  const int32_t start = random.Integer(1, 0, last_start);
  return {std::min(start, length), std::min(start + width, length)};
}

DOPPIO_DEVICE float MeanOf(Lanes lanes, ConstCuSubMatrix in, int32_t sequence, int32_t length) {
  double sum = 0;
  for (int32_t f = 0; f < length; ++f) {
    sum += lanes.Sum(in.cols(), [=](int32_t c) -> double { return in(f, sequence, c); });
  }
  return static_cast<float>(sum / std::max(1.0, static_cast<double>(length) * in.cols()));
}

// An output frame is (1 - weight) of this input frame and `weight` of the next.
struct WarpSource {
  int32_t frame;
  float weight;
};

DOPPIO_DEVICE WarpSource SourceOf(const Sequence& sequence, int32_t frame) {
  const int32_t last = sequence.length - 1;
  if (sequence.warp_from == sequence.warp_to || frame >= last) return {frame, 0};
  const double position =
      frame <= sequence.warp_to
          ? static_cast<double>(frame) * sequence.warp_from / sequence.warp_to
          : last - static_cast<double>(last - frame) * (last - sequence.warp_from) / (last - sequence.warp_to);
  return {static_cast<int32_t>(position), static_cast<float>(position - std::floor(position))};
}

// The masks of one sequence.
class Masks {
 public:
  constexpr Masks(const SpecAugmentRule& rule, SpecAugmentDraws draws, int32_t sequence)
      : all_(draws.intervals.subspan(static_cast<size_t>(sequence) * rule.IntervalsPerSequence(),
                                     rule.IntervalsPerSequence())),
        num_frequency_(rule.frequency.masks) {}

  constexpr std::span<Interval> frequency() const { return all_.first(num_frequency_); }
  constexpr std::span<Interval> time() const { return all_.subspan(num_frequency_); }

  static constexpr bool Cover(std::span<const Interval> intervals, int32_t position) {
    uint32_t covered = 0;
    for (const Interval& mask : intervals) {
      covered |= static_cast<uint32_t>(static_cast<uint32_t>(position - mask.begin) <
                                       static_cast<uint32_t>(mask.end - mask.begin));
    }
    return covered != 0;
  }

 private:
  std::span<Interval> all_;
  int32_t num_frequency_;
};

DOPPIO_DEVICE void Draw(Lanes lanes, const SpecAugmentRule& rule, RandomStream stream, ConstCuSubMatrix in,
                        RowMask mask, SpecAugmentDraws draws, int32_t n) {
  const int32_t length = mask.valid == nullptr || in.frames() == 0
                             ? in.frames()
                             : lanes.Max(in.frames(), [=](int32_t f) { return mask.Has(f, n) ? f + 1 : 0; });
  const bool chosen = stream.Uniform(0) < rule.probability;

  Sequence sequence{length, 0, 0, rule.fill_with_mean ? MeanOf(lanes, in, n, length) : rule.mask_value};
  if (chosen && rule.time_warp > 0 && length >= 2 * rule.time_warp + 3) {
    sequence.warp_from = stream.Integer(1, rule.time_warp + 1, length - rule.time_warp - 2);
    sequence.warp_to = sequence.warp_from + stream.Integer(2, -rule.time_warp, rule.time_warp);
  }
  lanes.Once([=] { draws.sequences[n] = sequence; });

  const Masks masks(rule, draws, n);
  lanes.ForEach(rule.frequency.masks, [&](int32_t i) {
    masks.frequency()[i] =
        chosen ? DrawInterval(rule.frequency, in.cols(), rule.sampling, false, stream.Fork(i)) : Interval{};
  });
  const int32_t wanted = rule.time_masks_per_frame > 0 ? ShareOf(rule.time_masks_per_frame, length) : rule.time.masks;
  lanes.ForEach(static_cast<int32_t>(masks.time().size()), [&](int32_t i) {
    masks.time()[i] = chosen && i < wanted
                          ? DrawInterval(rule.time, length, rule.sampling, true, stream.Fork(rule.frequency.masks + i))
                          : Interval{};
  });
}

DOPPIO_DEVICE inline void WarpAndMask(Lanes lanes, const Sequence& sequence, const Masks& masks, float fill,
                                      ConstCuSubMatrix in, CuSubMatrix out, int32_t f, int32_t n) {
  float* y = out.Row(f, n);
  if (Masks::Cover(masks.time(), f)) return lanes.ForEach(in.cols(), [=](int32_t c) { y[c] = fill; });
  const WarpSource source = SourceOf(sequence, f);
  const float* x = in.Row(source.frame, n);
  if (source.weight > 0) {
    const float* next = in.Row(source.frame + 1, n);
    lanes.ForEach(in.cols(), [=](int32_t c) { y[c] = x[c] + source.weight * (next[c] - x[c]); });
  } else if (x != y) {
    lanes.Copy(x, in.cols(), y);
  }
  if (f >= sequence.length) return;
  for (const Interval mask : masks.frequency()) {
    lanes.ForEach(mask.end - mask.begin, [=](int32_t c) { y[mask.begin + c] = fill; });
  }
}

}  // namespace

void SpecAugment(const SpecAugmentRule& rule, RandomStream random, ConstCuSubMatrix in, RowMask mask,
                 SpecAugmentDraws draws, CuSubMatrix out) {
  PrepareThenMapRows(
      in.shape(), rule.fill_with_mean ? int64_t{in.frames()} * in.cols() : 100,
      [=] DOPPIO_DEVICE(int32_t n, Lanes lanes) { Draw(lanes, rule, random.Fork(n), in, mask, draws, n); },
      [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
        const Sequence sequence = draws.sequences[n];
        WarpAndMask(lanes, sequence, Masks(rule, draws, n), sequence.fill, in, out, f, n);
      });
}

void SpecAugmentBackprop(const SpecAugmentRule& rule, SpecAugmentDraws draws, ConstCuSubMatrix out_deriv,
                         CuSubMatrix in_deriv) {
  if (rule.time_warp == 0) {
    return MapRowsInLanes(in_deriv.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
      WarpAndMask(lanes, draws.sequences[n], Masks(rule, draws, n), 0, out_deriv, in_deriv, f, n);
    });
  }
  doppio::Fill(0, in_deriv);
  // Neighbouring frames share their sources, so each column of a sequence is one item.
  Map({1, in_deriv.sequences(), in_deriv.cols()}, [=] DOPPIO_DEVICE(int32_t, int32_t n, int32_t c) {
    const Sequence sequence = draws.sequences[n];
    const Masks masks(rule, draws, n);
    const int32_t first = Masks::Cover(masks.frequency(), c) ? sequence.length : 0;
    for (int32_t f = first; f < in_deriv.frames(); ++f) {
      if (Masks::Cover(masks.time(), f)) continue;
      const WarpSource source = SourceOf(sequence, f);
      in_deriv(source.frame, n, c) += (1 - source.weight) * out_deriv(f, n, c);
      if (source.weight > 0) in_deriv(source.frame + 1, n, c) += source.weight * out_deriv(f, n, c);
    }
  });
}

}  // namespace doppio::DOPPIO_BACKEND

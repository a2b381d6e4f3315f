// SpecAugment for a whole minibatch: one kernel draws each sequence's intervals and applies them.
#pragma once

#include "base/random.h"
#include "cudamatrix/views.h"

namespace doppio {

// How a mask's width w and start are drawn on an axis of length L, given the width limit M.
enum class MaskSampling {
  kInclusive,   // w = U{0..M}, start = U{0..L-w}
  kNemo,        // w = floor(u * M) with M unrounded, start = floor(u * (L - w)); never masks the last position
  kNemoLegacy,  // w = U{0..M}, start = U{0..L-M} whatever w is
};

struct MaskAxis {
  int32_t masks = 0;
  float max_proportion = 0;
  int32_t max_width = -1;  // No limit if negative.
};

struct SpecAugmentRule {
  static constexpr int32_t kMostAdaptiveMasks = 20;

  MaskAxis frequency;
  MaskAxis time;
  float time_masks_per_frame = 0;  // Replaces time.masks if above 0.
  MaskSampling sampling = MaskSampling::kInclusive;
  float probability = 1;
  int32_t time_warp = 0;
  float mask_value = 0;
  bool fill_with_mean = false;

  constexpr int32_t IntervalsPerSequence() const {
    return frequency.masks + (time_masks_per_frame > 0 ? kMostAdaptiveMasks : time.masks);
  }
};

struct SpecAugmentDraws {
  struct Interval {
    int32_t begin;
    int32_t end;
  };
  struct Sequence {
    int32_t length;
    int32_t warp_from;  // This frame moves to warp_to.
    int32_t warp_to;
    float fill;
  };

  std::span<Sequence> sequences;
  std::span<Interval> intervals;  // Per sequence: the frequency masks, then the time masks.
};

// Keeps its draws for the backward pass. Without time warp, the output may be exactly the input, and then only the
// masked cells are touched.
void SpecAugment(const SpecAugmentRule& rule, RandomStream random, ConstCuSubMatrix in, RowMask mask,
                 SpecAugmentDraws draws, CuSubMatrix out);
void SpecAugmentBackprop(const SpecAugmentRule& rule, SpecAugmentDraws draws, ConstCuSubMatrix out_deriv,
                         CuSubMatrix in_deriv);

}  // namespace doppio

// Limits on the derivatives that flow through a recurrence.
#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/views.h"

namespace doppio {

// Of a row e = scale * derivative. A threshold of 0 turns its test off.
struct TruncationRule {
  float scale = 1;
  float clipping_threshold = 0;  // On the norm of e.
  float zeroing_threshold = 0;   // The same, for rows at a boundary.
  int32_t zeroing_interval = 1;  // A boundary lies every this many frames, shifted by the number of the sequence.
  int32_t recurrence_interval = 1;
  int32_t first_sequence = 0;  // The number of the matrix's first, within the whole minibatch.

  TruncationRule ForSequencesFrom(int32_t first) const {
    TruncationRule rule = *this;
    rule.first_sequence = first;
    return rule;
  }
};

// The columns of a matrix of verdicts. All but the factor are 0 or 1.
struct Verdict {
  enum Column : int32_t { kFactor, kClipped, kZeroed, kBoundary, kColumns };
};

// Finds what each row of the derivative is to be multiplied by. `times` is in device memory.
void JudgeTruncation(TruncationRule rule, std::span<const int32_t> times, ConstCuSubMatrix deriv, CuSubMatrix verdicts);

// To within +-limit. out may be exactly in.
void Clamp(float limit, ConstCuSubMatrix in, CuSubMatrix out);

// out = what `in` has beyond +-limit.
void Excess(float limit, ConstCuSubMatrix in, CuSubMatrix out);

// Adds the norms of the valid rows to total[0].
void AddRowNorms(ConstCuSubMatrix in, RowMask mask, CuSums total);

struct ClipRepairRule {
  double rows;       // That were judged.
  double threshold;  // On the share of them that were clipped.
  double scale;
};

// Above the threshold, sets strength[0] to scale times that share and counts that in times_repaired[0]; else sets 0.
void ChooseClipRepair(ClipRepairRule rule, ConstCuSums clipped, CuSums strength, CuSums times_repaired);

// Sets divisor[0] to dividend[0] / divisor[0], or to `otherwise` if that would divide by 0.
void FindRatio(ConstCuSums dividend, double otherwise, CuSums divisor);

}  // namespace doppio

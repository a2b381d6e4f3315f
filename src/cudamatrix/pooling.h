// Statistics over windows of frames.
#pragma once

#include "cudamatrix/views.h"

namespace doppio {

struct FrameSpan {
  int32_t begin = 0;
  int32_t end = 0;
};

struct PoolingWindows {
  std::span<const FrameSpan> inputs;   // For each output frame, the input frames that it covers.
  std::span<const FrameSpan> outputs;  // For each input frame, the output frames that cover it.
};

// out = [count, sum of x] over the valid rows of the window, then the sum of x^2 if out is wide enough.
void ExtractStatistics(PoolingWindows windows, ConstCuSubMatrix in, RowMask in_mask, CuSubMatrix out);
void ExtractStatisticsBackprop(PoolingWindows windows, ConstCuSubMatrix in, ConstCuSubMatrix out_deriv,
                               CuSubMatrix in_deriv);

struct PoolingRule {
  int32_t log_counts = 0;
  bool stddevs = false;
  float variance_floor = 0;
};

// Sums extracted statistics: out = [ln count, repeated; means; then means of squares, or deviations]. `counts` has one
// column, and keeps each window's count for the backward pass.
void PoolStatistics(PoolingWindows windows, PoolingRule rule, ConstCuSubMatrix in, CuSubMatrix counts, CuSubMatrix out);

// As in Kaldi, the floor is ignored and nothing flows through the counts.
void PoolStatisticsBackprop(PoolingWindows windows, PoolingRule rule, ConstCuSubMatrix counts, ConstCuSubMatrix out,
                            ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv);

}  // namespace doppio

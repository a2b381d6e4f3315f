// Random masks. Each is a pure function of its stream, so drawing it again gives the same one.
#pragma once

#include "base/random.h"
#include "cudamatrix/views.h"

namespace doppio {

// Zeroes each element, or each row, with the given probability. out may be exactly in.
void DropRandomly(RandomStream random, float proportion, bool whole_rows, ConstCuSubMatrix in, CuSubMatrix out);

// 0 with the given probability and else 1; or uniform within 1 +- 2 * proportion. Of two or three columns of zeros and
// ones, the first two are zero together as rarely as possible, so that an LSTM keeps its input or its memory.
void DrawGateMask(RandomStream random, float proportion, bool continuous, CuSubMatrix mask);

// The masks below repeat every block_dim columns.

// 0 with the given probability and 1 / (1 - proportion) otherwise; or uniform within 1 +- 2 * proportion.
void DrawDropoutMask(RandomStream random, float proportion, bool continuous, int32_t block_dim, CuSubMatrix mask);

// In each row, ones but for a cyclic run of at most max_zeros zeros. Each region beyond the first then mirrors a random
// half of the circle.
void DrawFrequencyMask(RandomStream random, int32_t max_zeros, int32_t regions, int32_t block_dim, CuSubMatrix mask);

// Along the frames of each sequence of a one-column mask, runs of 1..max_frames zeros alternate with runs of ones.
void DrawTimeMask(RandomStream random, float zeroed_proportion, int32_t max_frames, CuSubMatrix mask);

// Multiplies each row by the one-column mask's value for it. out may be exactly in.
void MaskRows(ConstCuSubMatrix mask, ConstCuSubMatrix in, CuSubMatrix out);

}  // namespace doppio

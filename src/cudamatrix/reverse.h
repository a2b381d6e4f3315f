// Reversal of each sequence of a minibatch over its own frames.
#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/views.h"

namespace doppio {

// One column. For each row, the frame of the same sequence that it changes places with.
using Partners = MatrixView<int32_t>;

// The i-th valid frame from the start gets the i-th from the end. Padding stays where it is.
void FindPartners(RowMask mask, Partners partners);

// out(f, n) = in(partners(frames[f], n), n). The output may have any of the input's frames, and must not overlap it.
void ReverseSequences(Partners partners, std::span<const int32_t> frames, ConstCuSubMatrix in, CuSubMatrix out);

// The adjoint. `places` is the inverse of `frames`, with -1 for a frame that the output lacks.
void ReverseSequencesBackprop(Partners partners, std::span<const int32_t> places, ConstCuSubMatrix out_deriv,
                              CuSubMatrix in_deriv);

}  // namespace doppio

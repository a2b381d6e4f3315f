// The numerators as a kernel, so that a step on a GPU need not fetch the network's output. On the CPU, numerator.h is
// faster: it takes no exp or log per arc.
#pragma once

#include "chain/supervision.h"
#include "cudamatrix/lf-mmi.h"
#include "cudamatrix/memory.h"

namespace doppio::chain {

// Whether a GPU is active, and the trellis is of a size that is worth its memory.
bool NumeratorsSuitGpu(const Supervision& supervision);

// Turns the packed outputs into posteriors. `on_host` is a copy of the selection in the host's memory.
void RunGpuNumerators(const Supervision& supervision, ColumnSelection on_host, ColumnSelection selection,
                      CuSubVector packed, CuSums log_probs, Arena& scratch);

}  // namespace doppio::chain

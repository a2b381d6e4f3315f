// Pruned determinization and minimization of lattices.
#pragma once

#include <cstdint>

#include "wfst/algorithms.h"
#include "wfst/lattice.h"

namespace doppio::wfst {

struct LatticeDeterminizeOptions {
  float beam = 10;
  float delta = kDefaultDelta;     // Subsets whose costs differ by less count as one.
  int64_t max_bytes = 50'000'000;  // Beyond this the beam narrows; 0 or less for no limit.
};

struct DeterminizedLattice {
  CompactLattice lattice;
  float beam = 0;  // What the limit on memory left of the beam.
};

// Keeps one path, the best, for each sequence of output labels within the beam of the best of all. Some sequences
// beyond the beam may stay too, where they only recombine arcs that others need. States are in topological order.
DeterminizedLattice DeterminizeLattice(Lattice lattice, const LatticeDeterminizeOptions& options);

// Moves frames and costs as far toward the start as they go, and merges the states that then have the same future.
void MinimizeLattice(CompactLattice& lattice, float delta = kDefaultDelta);

}  // namespace doppio::wfst

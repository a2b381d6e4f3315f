#pragma once

#include <cstdint>

#include "cudamatrix/device/collectives.h"

namespace doppio {

// The sequences that this rank takes of a minibatch which is split across all ranks. By default nothing is split.
struct Shard {
  int32_t total = 0;  // Of the whole minibatch.
  int32_t first = 0;
  int32_t count = 0;

  // With more ranks than sequences some get none. They run the first, so as to take part in every sum, and add zeros.
  bool idle = false;

  cudamatrix::RankSums* ranks = nullptr;  // Set if it is split.

  bool split() const { return ranks != nullptr; }
  double weight() const { return idle ? 0 : 1; }
};

}  // namespace doppio

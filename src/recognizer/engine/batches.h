// On the CPU each thread has a batch of streams to itself. A GPU runs the network for one large batch, and the cores
// share that batch's features and searches.
#pragma once

#include <cstdint>

#include "base/threads.h"
#include "cudamatrix/device.h"

namespace doppio::recognizer {

inline constexpr int32_t kBatchOnGpu = 128;

inline void ForEachInBatch(int64_t count, FunctionRef<void(int64_t)> body) {
  if (ActiveGpu() != nullptr) return ParallelForEach(count, body);
  for (int64_t i = 0; i < count; ++i) body(i);
}

}  // namespace doppio::recognizer

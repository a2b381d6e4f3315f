// The one thread pool, which is OpenMP's. Work is divided by fixed rules, so that the same number of threads always
// gives the same bits. A loop inside a parallel loop runs on the calling thread. An exception from a body reaches the
// caller.
#pragma once

#include <cstdint>

#include "base/function-ref.h"

namespace doppio {

class Flags;

// The threads that a parallel loop started here may use.
int NumThreads();
void SetNumThreads(int count);

// How many pieces ParallelFor makes: one per thread, but none under `grain` items.
int NumPieces(int64_t count, int64_t grain);

// Calls body(piece, begin, end) on NumPieces(count, grain) consecutive ranges that cover [0, count).
void ParallelFor(int64_t count, int64_t grain, FunctionRef<void(int, int64_t, int64_t)> body);

// Calls body(i) for each i in [0, count), handing the next item to the first free thread. For items of unequal cost.
void ParallelForEach(int64_t count, FunctionRef<void(int64_t)> body);

// Declares --num-threads, which takes effect when the command line is parsed.
void AddThreadsFlag(Flags& flags);

}  // namespace doppio

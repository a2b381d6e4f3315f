// The one thread pool, which is OpenMP's. Work is divided by fixed rules, so that the same number of threads always
// gives the same bits. A loop inside a parallel loop runs on the calling thread. A body runs in the caller's context,
// and its exception reaches the caller.
#pragma once

#include <cstdint>
#include <functional>
#include <thread>

#include "base/function-ref.h"
#include "base/pinned.h"

namespace doppio {

// The threads that a parallel loop started here may use.
int NumThreads();

// How many pieces ParallelFor makes: one per thread, but none under `grain` items.
int NumPieces(int64_t count, int64_t grain);

// Calls body(piece, begin, end) on NumPieces(count, grain) consecutive ranges that cover [0, count).
void ParallelFor(int64_t count, int64_t grain, FunctionRef<void(int, int64_t, int64_t)> body);

// Calls body(i) for each i in [0, count), handing the next item to the first free thread. For items of unequal cost.
void ParallelForEach(int64_t count, FunctionRef<void(int64_t)> body);

// Starts a thread that works in a copy of the current context, and whose loops run on that thread alone.
std::thread StartThread(std::function<void()> work);

// While it lives, the libraries that ask OpenMP for a count on this thread, as oneDNN does, get this one.
class OpenMpThreads : Pinned {
 public:
  explicit OpenMpThreads(int count);
  ~OpenMpThreads();

 private:
  int outer_;
};

}  // namespace doppio

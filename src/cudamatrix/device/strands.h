// What a caller can tell a GPU about its work, so that the card needs fewer launches. None of it changes a result, and
// on the CPU the work is simply done.
#pragma once

#include <cstdint>

#include "base/function-ref.h"
#include "base/pinned.h"

namespace doppio::cudamatrix {

class Gpu;

// The work of a strand keeps its order, and comes after all that was asked for outside strands before it. But it may be
// put off until the next Join, when the like kernels of all strands share one launch. So nothing that is asked for
// until then, outside that strand, may write what it reads or touch what it writes.
class Strands : Pinned {
 public:
  Strands();
  ~Strands() { Join(); }

  // Each number keeps scratch memory of its own on the card. Inside another strand, the work stays a part of that one.
  void Run(int32_t strand, FunctionRef<void()> work);
  void Join();

 private:
  Gpu* gpu_;  // Null on the CPU, and inside a strand.
};

// Calls body(i) for items that do not depend on each other: on all threads, or for a GPU as strands.
void SideBySide(int64_t count, FunctionRef<void(int64_t)> body);

// Of this thread, or -1.
int32_t CurrentStrand();

// A GPU gets its work in batches: when the host waits for a result, and at Submit. While a Phase lives, this thread's
// batches are expected to recur, and so are kept as graphs under its name.
class Phase : Pinned {
 public:
  explicit Phase(const char* name);
  ~Phase();

 private:
  const char* outer_;
};

// Of this thread, or null.
const char* CurrentPhase();

// Lets the card begin what has been asked for so far, as a batch of this phase.
void Submit(const char* phase);

}  // namespace doppio::cudamatrix

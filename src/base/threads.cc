#include "base/threads.h"

#include <omp.h>

#include <algorithm>
#include <exception>

#include "base/context.h"

namespace doppio {
namespace {

// Runs the items of one loop in the context of the thread that began it. It keeps the exception of the lowest-numbered
// item, so that the message does not depend on timing.
class LoopItems {
 public:
  void Run(int64_t item, FunctionRef<void()> body) {
    const ContextScope scope(context_);
    try {
      body();
    } catch (...) {
#pragma omp critical(doppio_first_failure)
      if (!exception_ || item < item_) {
        exception_ = std::current_exception();
        item_ = item;
      }
    }
  }

  void Rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  const Context& context_ = CurrentContext();
  std::exception_ptr exception_;
  int64_t item_ = 0;
};

}  // namespace

int NumThreads() {
  if (omp_in_parallel() != 0) return 1;
  const int chosen = CurrentContext().threads;
  return chosen > 0 ? chosen : omp_get_max_threads();
}

int NumPieces(int64_t count, int64_t grain) {
  return static_cast<int>(std::clamp<int64_t>(count / std::max<int64_t>(grain, 1), 1, NumThreads()));
}

void ParallelFor(int64_t count, int64_t grain, FunctionRef<void(int, int64_t, int64_t)> body) {
  const int pieces = NumPieces(count, grain);
  if (pieces == 1) return body(0, 0, count);
  LoopItems items;
#pragma omp parallel for schedule(static, 1) num_threads(NumThreads())
  for (int piece = 0; piece < pieces; ++piece) {
    items.Run(piece, [&] { body(piece, count * piece / pieces, count * (piece + 1) / pieces); });
  }
  items.Rethrow();
}

void ParallelForEach(int64_t count, FunctionRef<void(int64_t)> body) {
  if (NumPieces(count, 1) == 1) {
    for (int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  LoopItems items;
#pragma omp parallel for schedule(dynamic) num_threads(NumThreads())
  for (int64_t i = 0; i < count; ++i) items.Run(i, [&] { body(i); });
  items.Rethrow();
}

std::thread StartThread(std::function<void()> work) {
  Context context = CurrentContext();
  context.threads = 1;
  return std::thread([context = std::move(context), work = std::move(work)] {
    const ContextScope scope(context);
    work();
  });
}

OpenMpThreads::OpenMpThreads(int count) : outer_(omp_get_max_threads()) { omp_set_num_threads(count); }

OpenMpThreads::~OpenMpThreads() { omp_set_num_threads(outer_); }

}  // namespace doppio

#include "base/threads.h"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <memory>

#include "base/flags.h"

namespace doppio {
namespace {

// Keeps the exception of the lowest-numbered item, so that the message does not depend on timing.
class FirstFailure {
 public:
  void Run(int64_t item, FunctionRef<void()> body) {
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
  std::exception_ptr exception_;
  int64_t item_ = 0;
};

}  // namespace

int NumThreads() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

void SetNumThreads(int count) { omp_set_num_threads(count); }

int NumPieces(int64_t count, int64_t grain) {
  return static_cast<int>(std::clamp<int64_t>(count / std::max<int64_t>(grain, 1), 1, NumThreads()));
}

void ParallelFor(int64_t count, int64_t grain, FunctionRef<void(int, int64_t, int64_t)> body) {
  const int pieces = NumPieces(count, grain);
  if (pieces == 1) return body(0, 0, count);
  FirstFailure failure;
#pragma omp parallel for schedule(static, 1)
  for (int piece = 0; piece < pieces; ++piece) {
    failure.Run(piece, [&] { body(piece, count * piece / pieces, count * (piece + 1) / pieces); });
  }
  failure.Rethrow();
}

void ParallelForEach(int64_t count, FunctionRef<void(int64_t)> body) {
  if (NumPieces(count, 1) == 1) {
    for (int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  FirstFailure failure;
#pragma omp parallel for schedule(dynamic)
  for (int64_t i = 0; i < count; ++i) failure.Run(i, [&] { body(i); });
  failure.Rethrow();
}

void AddThreadsFlag(Flags& flags) {
  constexpr int kMostThreads = 1024;
  auto count = std::make_shared<int32_t>(0);
  flags.Add(*count, "num-threads", "Threads to compute on; 0 or less: OMP_NUM_THREADS, else all usable cores")
      .AtMost(kMostThreads);
  flags.AfterParsing([count] {
    if (*count > 0) SetNumThreads(*count);
  });
}

}  // namespace doppio

#pragma once

#include "base/threads.h"

namespace doppio::testing {

// Sets the size of the thread pool until the end of a scope.
class ScopedThreads {
 public:
  explicit ScopedThreads(int count) { SetNumThreads(count); }
  ScopedThreads(const ScopedThreads&) = delete;
  ScopedThreads& operator=(const ScopedThreads&) = delete;
  ~ScopedThreads() { SetNumThreads(before_); }

 private:
  int before_ = NumThreads();
};

}  // namespace doppio::testing

#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/context.h"
#include "base/threads.h"
#include "cudamatrix/device.h"

namespace doppio::testing {

// The context of the main thread, which tests may change.
inline Context& TestContext() {
  static Context context{.run_commands = true};
  return context;
}

// Returns why not, if there is none.
inline std::optional<std::string> UseGpu(const GpuRequest& request = {}) {
  const FoundGpu found = OpenGpu(request);
  TestContext().gpu = found.gpu;
  return found.gpu != nullptr ? std::nullopt : std::optional(found.why_not);
}

inline void UseCpu() { TestContext().gpu = nullptr; }

// Sets the number of threads until the end of a scope.
class ScopedThreads {
 public:
  explicit ScopedThreads(int count) : before_(std::exchange(TestContext().threads, count)) {}
  ScopedThreads(const ScopedThreads&) = delete;
  ScopedThreads& operator=(const ScopedThreads&) = delete;
  ~ScopedThreads() { TestContext().threads = before_; }

 private:
  int before_;
};

}  // namespace doppio::testing

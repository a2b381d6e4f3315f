#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <functional>

#include "cudamatrix/device.h"
#include "support/context.h"

namespace doppio::testing {

// With each instruction set that this processor has, on one thread and on several; or once, on the GPU.
inline void OnEveryTarget(const std::function<void()>& check) {
  if (ActiveGpu() != nullptr) return check();
  const int64_t supported = hwy::SupportedTargets();
  for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_STATIC_TARGET}) {
    if ((supported & target) == 0) continue;
    hwy::SetSupportedTargetsForTest(target);
    for (const int count : {1, 3}) {
      SCOPED_TRACE(fmt::format("{} on {} threads", hwy::TargetName(target), count));
      const ScopedThreads threads(count);
      check();
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace doppio::testing

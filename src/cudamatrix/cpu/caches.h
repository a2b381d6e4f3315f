// The sizes of one core's data caches, from which the products take their blocks.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace doppio::cpu {

// Some systems report 0 and some a whole cluster's cache, so the sizes are kept to what a core may have.
inline int64_t FirstCacheFloats() {
  static const int64_t kBytes = std::clamp<int64_t>(sysconf(_SC_LEVEL1_DCACHE_SIZE), 32 << 10, 128 << 10);
  return kBytes / int64_t{sizeof(float)};
}

inline int64_t SecondCacheFloats() {
  static const int64_t kBytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 << 10, 2 << 20);
  return kBytes / int64_t{sizeof(float)};
}

}  // namespace doppio::cpu

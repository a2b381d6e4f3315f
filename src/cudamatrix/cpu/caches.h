// The size of one core's second-level cache, from which the products take their blocks of rows and columns. It must
// never decide the order of a sum: the cores of one processor can differ in it, and reruns have to give the same bits.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace doppio::cpu {

// Some systems report 0 and some a whole cluster's cache, so it is kept to what a core may have.
inline int64_t SecondCacheFloats() {
  static const int64_t kBytes = std::clamp<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 << 10, 2 << 20);
  return kBytes / int64_t{sizeof(float)};
}

}  // namespace doppio::cpu

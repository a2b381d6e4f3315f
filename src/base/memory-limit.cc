#include "base/memory-limit.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

#include "base/byte-reader.h"
#include "base/error.h"
#include "base/text.h"

namespace doppio {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

int64_t ContainerLimit() {
  try {
    ByteReader file(OpenFile("/sys/fs/cgroup/memory.max"), "memory.max");
    std::string line;
    file.ReadLine(line);
    return ParseNumber<int64_t>(line).value_or(kNoLimit);  // Or it is "max".
  } catch (const Error&) {
    return kNoLimit;
  }
}

double FindLimit() {
  auto least = static_cast<double>(ContainerLimit());
  if (struct sysinfo info{}; sysinfo(&info) == 0) {
    least = std::min(least, static_cast<double>(info.totalram + info.totalswap) * info.mem_unit);
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min(least, static_cast<double>(limit.rlim_cur));
  }
  return least;
}

}  // namespace

double MemoryLimit() {
  static const double limit = FindLimit();
  return limit;
}

void CheckMemoryFor(double bytes) {
  if (bytes <= MemoryLimit()) return;
  Fail(ErrorKind::kOutOfMemory, "this needs {} of memory, but there is only {}", FormatBytes(bytes),
       FormatBytes(MemoryLimit()));
}

}  // namespace doppio

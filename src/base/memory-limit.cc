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

// The first line that begins so, without that.
std::string LineOf(const std::string& path, std::string_view start) {
  try {
    ByteReader file(OpenFile(path), path);
    for (std::string line; file.ReadLine(line);) {
      if (line.starts_with(start)) return line.substr(start.size());
    }
  } catch (const Error&) {  // The system has no such limit.
  }
  return "";
}

// A container or a Slurm job may set it on any control group above the process's own.
int64_t ContainerLimit() {
  int64_t least = kNoLimit;
  for (std::string group = LineOf("/proc/self/cgroup", "0::") + "/"; !group.empty();) {
    group.resize(group.rfind('/') == std::string::npos ? 0 : group.rfind('/'));
    least =
        std::min(least, ParseNumber<int64_t>(LineOf("/sys/fs/cgroup" + group + "/memory.max", "")).value_or(kNoLimit));
  }
  return least;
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

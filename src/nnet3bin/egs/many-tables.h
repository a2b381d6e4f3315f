#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <span>
#include <string>

#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

// Examples may be spread over more archives than the usual soft limit on open files allows.
template <typename Eg>
std::deque<io::TableWriter<Eg>> OpenManyTables(std::span<const std::string> wspecifiers) {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, limit.rlim_cur + 2 * wspecifiers.size());
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  return {wspecifiers.begin(), wspecifiers.end()};
}

}  // namespace doppio::nnet3bin

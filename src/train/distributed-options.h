// Training on several ranks; docs/scaling.md describes the two modes.
#pragma once

#include <cstdint>
#include <string>

namespace doppio {

struct DistributedOptions {
  std::string mode = "no";
  int32_t average_period = 4;
  float timeout = 1800;

  // Both are false if there is only one rank in the current context.
  bool Splits() const;
  bool Averages() const;

  // Whether this rank trains on a minibatch, or on part of it, by its place in a sequence that all ranks see.
  bool Takes(int64_t minibatch) const;
};

}  // namespace doppio

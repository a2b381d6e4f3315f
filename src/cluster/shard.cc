#include "cluster/shard.h"

#include "base/integer-math.h"
#include "cluster/ranks.h"

namespace doppio {

Shard Shard::OfThisRank(int32_t total) {
  const auto first_of = [&](int64_t rank) {
    return static_cast<int32_t>(CeilDiv<int64_t>(total * rank, World().size()));
  };
  const int32_t first = first_of(World().rank());
  const int32_t count = first_of(World().rank() + 1) - first;
  return count > 0 ? Shard{total, first, count} : Shard{total, 0, 1, true};
}

}  // namespace doppio

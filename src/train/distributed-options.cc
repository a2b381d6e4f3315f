#include "train/distributed-options.h"

#include "cluster/ranks.h"

namespace doppio {

bool DistributedOptions::Splits() const { return mode == "allreduce" && cluster::CurrentRanks().size() > 1; }

bool DistributedOptions::Averages() const { return mode == "average" && cluster::CurrentRanks().size() > 1; }

bool DistributedOptions::Takes(int64_t minibatch) const {
  return !Averages() || minibatch % cluster::CurrentRanks().size() == cluster::CurrentRanks().rank();
}

}  // namespace doppio

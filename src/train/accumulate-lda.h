// LDA statistics of a network's output "output", by the classes of some examples. The network is usually just the
// spliced input.
#pragma once

#include <string>

#include "base/flags.h"

namespace doppio {

struct AccumulateLdaOptions {
  float rand_prune = 0;
  bool binary = true;

  void Declare(Flags& flags);
};

struct AccumulateLdaFiles {
  std::string nnet;
  std::string examples;
  std::string stats;
};

void AccumulateFrameLda(const AccumulateLdaOptions& options, const AccumulateLdaFiles& files);

// The classes are the stored alignment if there is one, else the posteriors of the supervision alone.
void AccumulateChainLda(const AccumulateLdaOptions& options, const AccumulateLdaFiles& files);

}  // namespace doppio

// LDA statistics of a network's output "output", by the classes of some examples. The network is usually just the
// spliced input. Each function is all of its tool but the usage text.
#pragma once

#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void AccumulateFrameLda(CommandLine& cli);

// The classes are the stored alignment if there is one, else the posteriors of the supervision alone.
void AccumulateChainLda(CommandLine& cli);

}  // namespace doppio::nnet3bin

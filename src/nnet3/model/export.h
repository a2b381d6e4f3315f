#pragma once

#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

// Rewrites what Kaldi lacks, so that it reads the network and computes the same output in test mode.
//  - Batch renormalization becomes batch normalization with the moving statistics.
//  - SpecAugment becomes a no-op.
//  - A reversal, recurrences and a second reversal become recurrences with negated offsets. Any other use of
//    SequenceReverseComponent is an Error.
//  - A node that one part of a descriptor reads at several scales gets a dim-range node for each but the first. A
//    constant that depends on IfDefined or Failover is an Error.
void ExportForKaldi(Nnet& nnet);

}  // namespace doppio::nnet3

#pragma once

#include "base/command-line.h"
#include "nnet3/model/inference.h"

namespace doppio {

// All of nnet3-compute but its usage text.
void ComputeTable(CommandLine& cli, InferenceOptions::Chunking chunking);

}  // namespace doppio

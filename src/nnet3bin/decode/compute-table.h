#pragma once

#include "nnet3/infer/inference.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

// All of nnet3-compute but its usage text.
void ComputeTable(CommandLine& cli, nnet3::InferenceOptions::Chunking chunking);

}  // namespace doppio::nnet3bin

// The flags that set a tool's context. They take effect when the command line is parsed.
#pragma once

#include <string_view>

#include "nnet3bin/common/tool.h"
#include "train/distributed.h"

namespace doppio::nnet3bin {

void AddThreadsFlag(CommandLine& cli);

// --use-gpu with this default, the other options of the GPU, --precision and --num-threads.
void AddDeviceFlags(CommandLine& cli, std::string_view use_gpu = "yes");

// The ranks must join before a card is chosen, so declare these first.
void Declare(CommandLine& cli, DistributedOptions& options);

}  // namespace doppio::nnet3bin

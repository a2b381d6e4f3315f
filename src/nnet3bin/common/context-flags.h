// The flags that set a tool's context. They take effect when the command line is parsed.
#pragma once

#include <optional>
#include <string_view>

#include "nnet3bin/common/tool.h"
#include "train/distributed.h"

namespace doppio::nnet3bin {

// What DOPPIO_SCRIPT_COMMANDS says, if it is set.
std::optional<bool> CommandsByEnvironment();

// --run-commands, without which the tool then runs none that it finds in data. A tool that never runs any takes the
// flag too, but does not refuse data for want of it.
void AddCommandsFlag(CommandLine& cli, bool ever_runs = true);

void AddThreadsFlag(CommandLine& cli);

// --precision and --avx512.
void AddArithmeticFlags(CommandLine& cli);

// --use-gpu with this default, the other options of the GPU, and both of the above.
void AddDeviceFlags(CommandLine& cli, std::string_view use_gpu = "yes");

// For a tool whose network changes as it works, so that quantizing it would gain nothing.
void RefuseInt8(CommandLine& cli);

// The ranks must join before a card is chosen, so declare these first.
void Declare(CommandLine& cli, DistributedOptions& options);

}  // namespace doppio::nnet3bin

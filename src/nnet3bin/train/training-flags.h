// The flags that tools which train or score a network share.
#pragma once

#include "chain/lf-mmi.h"
#include "nnet3bin/common/tool.h"
#include "train/combine.h"
#include "train/diagnostics.h"
#include "train/trainer.h"

namespace doppio::nnet3bin {

// With those of the ranks and the device.
void Declare(CommandLine& cli, TrainerOptions& options);

void Declare(CommandLine& cli, chain::LfMmiOptions& options);
void Declare(CommandLine& cli, train::AccuracyOptions& options);
void Declare(CommandLine& cli, train::CombineOptions& options);

}  // namespace doppio::nnet3bin

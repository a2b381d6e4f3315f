// Finding and loading the CUDA module. Merely linking cuBLAS would cost every tool 100 ms and 200 MB, so nothing of
// CUDA is loaded until the driver has reported a card.
#pragma once

#include <string>

#include "cudamatrix/device/gpu.h"

namespace doppio::cudamatrix {

struct OpenedGpu {
  Gpu* gpu = nullptr;
  std::string why_not;
  std::string build;  // Differs between builds of the module.
};

OpenedGpu LoadGpu(CardChoice choice, bool wait);

// Where the self-test's verdicts are kept. It has been made, if that was possible.
std::string GpuCacheFolder();

}  // namespace doppio::cudamatrix

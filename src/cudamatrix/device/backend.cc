#include "cudamatrix/device/backend.h"

#include "cudamatrix/device/gpu.h"

namespace doppio::cudamatrix {

Backend& ActiveBackend() {
  Gpu* const gpu = ActiveGpu();
  return gpu != nullptr ? *gpu : CpuBackend();
}

}  // namespace doppio::cudamatrix

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "cudamatrix/cuda/runtime.h"

namespace doppio::cuda {

// These live as long as the process: the runtime may be gone before static objects are destroyed.
cudaStream_t NewStream();
cudaEvent_t NewEvent(unsigned flags = cudaEventDisableTiming);
std::byte* NewPinned(size_t size);

}  // namespace doppio::cuda

#pragma once

#include <cstdint>
#include <memory>

#include "cudamatrix/device/gpu.h"

namespace doppio::cuda {

// See Gpu::Connect.
std::unique_ptr<cudamatrix::Collectives> ConnectByNccl(cudamatrix::Gpu& gpu, int32_t rank, int32_t size,
                                                       cudamatrix::Gpu::Broadcast from_rank_0);

}  // namespace doppio::cuda

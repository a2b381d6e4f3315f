#pragma once

#include <cstdint>
#include <memory>

#include "cudamatrix/device/gpu.h"

namespace doppio::cuda {

// See Gpu::Connect.
std::unique_ptr<Collectives> ConnectByNccl(Gpu& gpu, int32_t rank, int32_t size, Gpu::Broadcast from_rank_0);

}  // namespace doppio::cuda

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cudamatrix/device/gpu.h"

namespace doppio::cuda {

// Makes a card current, with a context on it, and returns its number. See DoppioOpenGpu.
std::optional<int32_t> ClaimCard(cudamatrix::CardChoice choice, cudamatrix::GpuAbsence& absence);

// Of the current card.
size_t FreeBytes();

}  // namespace doppio::cuda

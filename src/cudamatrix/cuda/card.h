#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cudamatrix/device/gpu.h"

namespace doppio::cuda {

// Makes a card current, with a context on it, and returns its number. See DoppioOpenGpu.
std::optional<int32_t> ClaimCard(cudamatrix::CardChoice choice, cudamatrix::GpuAbsence& absence);

struct CardMemory {
  size_t free = 0;
  size_t total = 0;
};

// Of the current card, in bytes.
CardMemory MemoryOfCard();

}  // namespace doppio::cuda

// The device of the current context. Memory belongs to the device that was current when it was allocated, so a network
// is read, trained and run under contexts with the same one.
#pragma once

#include <cstdint>
#include <string>

#include "base/context.h"

namespace doppio {

enum class CudnnUse { kAuto, kAlways, kNever };

struct GpuOptions {
  CudnnUse cudnn = CudnnUse::kAuto;
  int32_t cudnn_workspace_mb = 256;
  bool deterministic = false;
  bool graphs = true;  // Whether work that recurs is captured and replayed.
};

struct GpuRequest {
  int32_t index = -1;  // CUDA's number of the card; if negative, the one with the most free memory.
  int32_t local_rank =
      -1;             // Among the ranks of this host. It stands for the index, unless each sees only its own card.
  bool wait = false;  // While other processes hold every card in exclusive mode.
  GpuOptions options;
};

struct FoundGpu {
  cudamatrix::Gpu* gpu = nullptr;  // For Context::gpu. It is never closed.
  std::string why_not;             // If the machine has none.
};

// Opens a GPU, once it has passed the self-test. A card that is there but cannot be used is an Error. A process only
// ever opens one card, and the options of the latest request hold for all its users.
FoundGpu OpenGpu(const GpuRequest& request = {});

// Null while the CPU is active.
inline cudamatrix::Gpu* ActiveGpu() { return CurrentContext().gpu; }

// Waits until the active device has done all that it was asked to, as timing needs.
void Synchronize();

}  // namespace doppio

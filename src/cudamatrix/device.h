// The choice of device. It is made once, before any matrix exists: memory belongs to the device that was active when
// it was allocated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/flags.h"
#include "cudamatrix/gpu.h"

namespace doppio {

// Declares --use-gpu with this default, the other options of the GPU, --precision and --num-threads. All take effect
// when the command line is parsed.
void AddDeviceFlags(Flags& flags, std::string_view use_gpu = "yes");

struct GpuRequest {
  int32_t index = -1;  // CUDA's number of the card; if negative, the one with the most free memory.
  bool wait = false;   // While other processes hold every card in exclusive mode.
  GpuOptions options;
};

// Makes a GPU the active device, once it has passed the self-test. Returns why not if the machine or this build has
// none. A card that is there but busy or faulty is an Error. A process only ever opens one card.
std::optional<std::string> UseGpu(const GpuRequest& request = {});
void UseCpu();

// Before UseGpu: the process is this rank among those of its host, and takes the card of that number.
void PreferCardOfRank(int32_t local_rank);

// Null while the CPU is active.
Gpu* ActiveGpu();

// Waits until the active device has done all that it was asked to, as timing needs.
void Synchronize();

// On a GPU, logs its peak memory, and for each layer with several offsets whether it ran on cuDNN.
void LogDeviceReport();

// While it lives, the work of this thread goes under this name in that report.
class LayerScope {
 public:
  explicit LayerScope(std::string_view name);
  LayerScope(const LayerScope&) = delete;
  LayerScope& operator=(const LayerScope&) = delete;
  ~LayerScope();

 private:
  std::string_view outer_;
};

std::string_view CurrentLayer();

class OutOfGpuMemory : public Error {
 public:
  OutOfGpuMemory(size_t wanted, size_t free, size_t held);

  size_t free() const { return free_; }

 private:
  size_t free_;
};

}  // namespace doppio

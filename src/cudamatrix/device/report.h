// What a GPU has done, by layer.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.h"
#include "base/pinned.h"

namespace doppio::cudamatrix {

// On a GPU, logs its peak memory, and for each layer with several offsets whether it ran on cuDNN.
void LogDeviceReport();

// While it lives, the work of this thread goes under this name in that report.
class LayerScope : Pinned {
 public:
  explicit LayerScope(std::string_view name);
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

}  // namespace doppio::cudamatrix

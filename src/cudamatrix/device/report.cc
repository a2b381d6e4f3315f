#include "cudamatrix/device/report.h"

#include <map>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/device/gpu.h"

namespace doppio::cudamatrix {
namespace {

thread_local std::string_view current_layer;

}  // namespace

void LogDeviceReport() {
  Gpu* const gpu = ActiveGpu();
  if (gpu == nullptr) return;
  std::map<std::string, std::string> by_layer;
  for (const LayerPath& path : gpu->Paths()) {
    by_layer[path.layer] +=
        fmt::format("; {} on {} ({})", path.product, path.on_cudnn ? "cuDNN" : "GEMMs", path.reason);
  }
  for (const auto& [layer, text] : by_layer) Log("Layer {}: {}", layer, text.substr(2));
  Log("At most {} of GPU memory was held", FormatBytes(static_cast<double>(gpu->Counts().most_bytes_held)));
}

LayerScope::LayerScope(std::string_view name) : outer_(std::exchange(current_layer, name)) {}

LayerScope::~LayerScope() { current_layer = outer_; }

std::string_view CurrentLayer() { return current_layer; }

OutOfGpuMemory::OutOfGpuMemory(size_t wanted, size_t free, size_t held)
    : Error(fmt::format("out of GPU memory: {} more is needed beside the {} that this job holds, and {} is free",
                        FormatBytes(static_cast<double>(wanted)), FormatBytes(static_cast<double>(held)),
                        FormatBytes(static_cast<double>(free))),
            ErrorKind::kOutOfMemory),
      free_(free) {}

}  // namespace doppio::cudamatrix

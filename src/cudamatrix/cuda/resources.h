// Owners of the CUDA runtime's objects.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>

#include "cudamatrix/cuda/runtime.h"

namespace doppio::cuda {

// These live as long as the process: the runtime may be gone before static objects are destroyed.
cudaStream_t NewStream();
cudaEvent_t NewEvent(unsigned flags = cudaEventDisableTiming);
std::byte* NewPinned(size_t size);

// Uploads that return at once. The bytes go through a ring of pinned memory. Long runs cross the bus on a stream of
// their own, into a twin of that ring on the card, while earlier kernels are still running.
class Uploader {
 public:
  static constexpr size_t kSegmentBytes = size_t{4} << 20;
  static constexpr size_t kSegments = 4;
  static constexpr size_t kRingBytes = kSegments * kSegmentBytes;

  explicit Uploader(std::byte* device_ring);

  void Upload(const std::byte* host, std::byte* device, size_t size);

 private:
  void NextSegment();

  std::byte* pinned_ring_;
  std::byte* device_ring_;
  cudaStream_t copies_;
  cudaEvent_t arrived_;
  std::array<cudaEvent_t, kSegments> consumed_{};
  size_t segment_ = 0;
  size_t used_ = 0;
};

}  // namespace doppio::cuda

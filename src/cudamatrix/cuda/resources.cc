#include "cudamatrix/cuda/resources.h"

#include <algorithm>
#include <cstring>

#include "base/integer-math.h"

namespace doppio::cuda {

cudaStream_t NewStream() {
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return stream;
}

cudaEvent_t NewEvent(unsigned flags) {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreateWithFlags(&event, flags), "cudaEventCreateWithFlags");
  return event;
}

std::byte* NewPinned(size_t size) {
  void* data = nullptr;
  Check(cudaHostAlloc(&data, size, cudaHostAllocDefault), "cudaHostAlloc");
  return static_cast<std::byte*>(data);
}

Uploader::Uploader(std::byte* device_ring)
    : pinned_ring_(NewPinned(kRingBytes)), device_ring_(device_ring), copies_(NewStream()), arrived_(NewEvent()) {
  for (cudaEvent_t& event : consumed_) event = NewEvent();
}

void Uploader::NextSegment() {
  Check(cudaEventRecord(consumed_[segment_], Stream()), "cudaEventRecord");
  segment_ = (segment_ + 1) % kSegments;
  used_ = 0;
  const cudaError_t status = cudaEventQuery(consumed_[segment_]);
  if (status != cudaErrorNotReady) return Check(status, "cudaEventQuery");
  ++Counts().waits;
  Check(cudaEventSynchronize(consumed_[segment_]), "cudaEventSynchronize");
}

void Uploader::Upload(const std::byte* host, std::byte* device, size_t size) {
  constexpr size_t kLongRun = size_t{64} << 10;
  constexpr size_t kAlignment = 256;
  for (size_t done = 0, run = 0; done < size; done += run) {
    if (used_ == kSegmentBytes) NextSegment();
    run = std::min(size - done, kSegmentBytes - used_);
    const size_t place = segment_ * kSegmentBytes + used_;
    used_ += RoundUp(run, kAlignment);
    std::memcpy(pinned_ring_ + place, host + done, run);
    if (run < kLongRun) {
      Check(cudaMemcpyAsync(device + done, pinned_ring_ + place, run, cudaMemcpyHostToDevice, Stream()),
            "cudaMemcpyAsync");
      continue;
    }
    Check(cudaMemcpyAsync(device_ring_ + place, pinned_ring_ + place, run, cudaMemcpyHostToDevice, copies_),
          "cudaMemcpyAsync");
    Check(cudaEventRecord(arrived_, copies_), "cudaEventRecord");
    Check(cudaStreamWaitEvent(Stream(), arrived_, 0), "cudaStreamWaitEvent");
    Check(cudaMemcpyAsync(device + done, device_ring_ + place, run, cudaMemcpyDeviceToDevice, Stream()),
          "cudaMemcpyAsync");
  }
}

}  // namespace doppio::cuda

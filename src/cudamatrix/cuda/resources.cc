#include "cudamatrix/cuda/resources.h"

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

}  // namespace doppio::cuda

// Stand-ins for the CUDA runtime: cards, streams, events and copies. The back end's lock lets in one thread at a time.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "emulator/emulator.h"

// NOLINTBEGIN(readability-identifier-naming)
struct CUstream_st {
  std::deque<std::function<void()>> queue;
  int64_t done = 0;
  double clock = 0;  // Milliseconds, at the end of the queue.

  int64_t End() const { return done + static_cast<int64_t>(queue.size()); }

  void RunUntil(int64_t position) {
    if (done >= position) return;
    const doppio::emulator::DeviceAccess access;
    for (; done < position; ++done, queue.pop_front()) queue.front()();
  }
};

struct CUevent_st {
  bool timed = false;
  cudaStream_t stream = nullptr;
  int64_t position = 0;
  double clock = 0;

  bool IsComplete() const { return stream == nullptr || stream->done >= position; }
};
// NOLINTEND(readability-identifier-naming)

namespace doppio::emulator {
namespace {

struct Machine {
  Machine() {
    const char* list = std::getenv("DOPPIO_EMULATED_CARDS");
    for (const std::string_view card : Split(list != nullptr ? list : "8000", ',')) {
      if (!card.empty()) cards.emplace_back(card);
    }
  }

  std::vector<std::string> cards;
  std::map<const std::byte*, size_t> pinned;
  int opened = -1;  // The card that has the streams.
};

Machine& TheMachine() {
  static auto* const machine = new Machine;
  return *machine;
}

thread_local int current_card = 0;

size_t Capacity() {
  const size_t megabytes = std::strtoull(TheMachine().cards[current_card].c_str(), nullptr, 10);
  return std::min((megabytes > 0 ? megabytes : 8000) * 1000000, TheControls().memory_limit);
}

size_t Unused() { return Capacity() - std::min(Capacity(), DeviceMemoryInUse()); }

}  // namespace

bool IsPinned(const void* data, size_t size) {
  const auto* bytes = static_cast<const std::byte*>(data);
  return std::any_of(TheMachine().pinned.begin(), TheMachine().pinned.end(), [&](const auto& block) {
    return bytes >= block.first && bytes + size <= block.first + block.second;
  });
}

float PlantedFactor(std::string_view kind) {
  const char* fault = std::getenv("DOPPIO_EMULATED_FAULT");
  return fault != nullptr && fault == kind ? 1.01F : 1;
}

float Rounded(float value, int mantissa_bits) {
  if (mantissa_bits >= 23 || !std::isfinite(value)) return value;
  const uint32_t unit = 1U << (23 - mantissa_bits);
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + unit / 2) & ~(unit - 1));
}

float ReadElement(const void* data, bool bf16, int64_t i) {
  if (!bf16) return static_cast<const float*>(data)[i];
  return std::bit_cast<float>(uint32_t{static_cast<const uint16_t*>(data)[i]} << 16);
}

void WriteElement(float value, const void* data, bool bf16, int64_t i) {
  if (bf16) {
    static_cast<uint16_t*>(const_cast<void*>(data))[i] = std::bit_cast<uint32_t>(Rounded(value, 7)) >> 16;
  } else {
    static_cast<float*>(const_cast<void*>(data))[i] = value;
  }
}

void Enqueue(cudaStream_t stream, std::function<void()> work, float milliseconds) {
  if (stream == nullptr) Fault("work went to the default stream, which nothing orders with ours");
  if (current_card != TheMachine().opened) Fault("a thread used a stream without making its card current");
  if (Capture(stream, work, milliseconds)) return;
  ++TheControls().submissions;
  stream->queue.push_back(std::move(work));
  stream->clock += milliseconds;
}

void EnqueueKernel(cudaStream_t stream, std::function<void()> work, float milliseconds) {
  static const bool dry = std::getenv("DOPPIO_EMULATED_DRY") != nullptr;
  const auto counted = [work = std::move(work)] {
    ++TheControls().kernels;
    if (!dry) work();
  };
  Enqueue(stream, counted, milliseconds);
}

void RunQueued(cudaStream_t stream) { stream->RunUntil(stream->End()); }

int CurrentCard() { return current_card; }

}  // namespace doppio::emulator

namespace em = doppio::emulator;

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (em::TheMachine().cards.empty()) return cudaErrorNoDevice;
  *count = static_cast<int>(em::TheMachine().cards.size());
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= std::ssize(em::TheMachine().cards)) return cudaErrorInvalidDevice;
  std::string& card = em::TheMachine().cards[device];
  if (card == "broken") return cudaErrorECCUncorrectable;
  if (card.starts_with("busy")) {
    if (card == "busy-once") card = "8000";
    return cudaErrorDevicesUnavailable;
  }
  em::current_card = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  if (attribute != cudaDevAttrComputeCapabilityMajor) return cudaErrorInvalidValue;
  *value = em::TheMachine().cards.at(device) == "old" ? 7 : 8;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  std::strcpy(properties->name, "Emulated card");
  properties->major = 8;
  properties->totalGlobalMem = em::Capacity();
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() { return em::TheMachine().opened < 0 ? cudaSuccess : cudaErrorIllegalState; }
cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  static std::string text;
  return (text = "emulated error " + std::to_string(error)).c_str();
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = em::Unused();
  *total = em::Capacity();
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t size) {
  em::RefuseInCapture("an allocation");
  *data = size <= em::Unused() ? em::NewDeviceMemory(size) : nullptr;
  return *data != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

// The documentation only says that it may wait for work in flight, so this one does not.
cudaError_t cudaFree(void* data) {
  em::RefuseInCapture("freeing memory");
  if (data != nullptr && !em::DeleteDeviceMemory(data)) em::Fault("cudaFree was given no allocation");
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** data, size_t size, unsigned /*flags*/) {
  em::RefuseInCapture("an allocation");
  *data = std::calloc(size, 1);
  em::TheMachine().pinned[static_cast<std::byte*>(*data)] = size;
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t size, cudaStream_t stream) {
  if (!em::IsDeviceRange(data, size)) return cudaErrorInvalidValue;
  em::Enqueue(stream, [=] { std::memset(data, value, size); });
  return cudaSuccess;
}

// Pinned memory is read or written when the copy's turn comes; other host memory before the call returns.
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  const auto fits = [&](const void* data, bool on_host) {
    return on_host ? !em::IsDeviceAddress(data) : em::IsDeviceRange(data, size);
  };
  if (!fits(from, kind == cudaMemcpyHostToDevice) || !fits(to, kind == cudaMemcpyDeviceToHost)) {
    return cudaErrorInvalidValue;
  }
  if (em::CaptureCopy(stream, to, from, size, kind)) return cudaSuccess;
  em::Enqueue(stream, [=] { std::memcpy(to, from, size); });
  if (kind != cudaMemcpyDeviceToDevice && !em::IsPinned(kind == cudaMemcpyHostToDevice ? from : to, size)) {
    return cudaStreamSynchronize(stream);
  }
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  em::TheMachine().opened = em::current_card;
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  em::RefuseInCapture("a wait");
  ++em::TheControls().waits;
  em::RunQueued(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  if (!event->IsComplete()) em::Enqueue(stream, [then = *event] { then.stream->RunUntil(then.position); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new CUevent_st{(flags & cudaEventDisableTiming) == 0};
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  em::RefuseInCapture("an event");
  *event = {event->timed, stream, stream->End(), stream->clock};
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  em::RefuseInCapture("an event");
  return event->IsComplete() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  em::RefuseInCapture("a wait");
  ++em::TheControls().waits;
  if (!event->IsComplete()) event->stream->RunUntil(event->position);
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start->timed || !end->timed || start->stream == nullptr || end->stream == nullptr) {
    return cudaErrorInvalidResourceHandle;
  }
  if (!start->IsComplete() || !end->IsComplete()) return cudaErrorNotReady;
  *milliseconds = static_cast<float>(end->clock - start->clock);
  return cudaSuccess;
}

// An emulated GPU, which is as unforgiving as a real one may be:
//
// - Memory starts as NaN, ends at a guard page, and cannot be touched outside launches, copies and library calls.
// - Work waits in its stream until the host asks for the result, so a missing wait or a reused buffer shows.
// - A kernel's arguments may not point to the host, unless that memory is pinned.
// - While a stream is captured, nothing may allocate, wait, or copy from memory that could be gone at a replay.
// - Threads run one at a time up to their next barrier or shuffle, in the opposite order on every other launch.
//
// A fault prints a line that starts with "emulated GPU:" and aborts. These variables describe the machine:
//
//   DOPPIO_EMULATED_CARDS   a list of: megabytes; busy; busy-once; old; broken. The default is one card of 8000.
//   DOPPIO_EMULATED_FAULT   gemm or convolution: those results are 1% too large
//   DOPPIO_EMULATED_DRY     if set, kernels are counted but not run
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "emulator/controls.h"

namespace doppio::emulator {

[[noreturn]] void Fault(std::string_view what);

Controls& TheControls();

// The factor that DOPPIO_EMULATED_FAULT puts on this kind of result.
float PlantedFactor(std::string_view kind);

// To the stream, or to the graph that it is being captured into. `milliseconds` is what events will measure.
void Enqueue(cudaStream_t stream, std::function<void()> work, float milliseconds = 0);
void EnqueueKernel(cudaStream_t stream, std::function<void()> work, float milliseconds = 0);
void RunQueued(cudaStream_t stream);

// Whether a stream is being captured, and the rest of that, which is in graphs.cc.
bool IsCapturing();
bool Capture(cudaStream_t stream, std::function<void()>& work, float milliseconds);
bool CaptureCopy(cudaStream_t stream, void* to, const void* from, size_t size, cudaMemcpyKind kind);
void RefuseInCapture(std::string_view what);

bool IsPinned(const void* data, size_t size);

int CurrentCard();

std::byte* NewDeviceMemory(size_t size);
bool DeleteDeviceMemory(void* data);
size_t DeviceMemoryInUse();
bool IsDeviceAddress(const void* address);

// Whether one allocation holds all of these bytes.
bool IsDeviceRange(const void* data, size_t size);

// While one lives, this thread may touch device memory. At its end, writes just beyond an allocation are looked for.
class DeviceAccess {
 public:
  DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

// To this many bits after the leading one, as tensor cores read a float.
float Rounded(float value, int mantissa_bits);

// Element i of an array of floats, or of bf16.
float ReadElement(const void* data, bool bf16, int64_t i);
void WriteElement(float value, const void* data, bool bf16, int64_t i);

}  // namespace doppio::emulator

// An emulated GPU, which is as unforgiving as a real one may be:
//
// - Memory starts as NaN, ends at a guard page, and cannot be touched outside launches, copies and library calls.
// - Work waits in its stream until the host asks for the result, so a missing wait or a reused buffer shows.
// - A kernel's arguments may not point to the host.
// - Threads run one at a time up to their next barrier or shuffle, in the opposite order on every other launch.
//
// A fault prints a line that starts with "emulated GPU:" and aborts. Two variables describe the machine:
//
//   DOPPIO_EMULATED_CARDS   a list of: megabytes; busy; busy-once; old; broken. The default is one card of 8000.
//   DOPPIO_EMULATED_FAULT   gemm or convolution: those results are 1% too large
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

// `milliseconds` is what events will measure.
void Enqueue(cudaStream_t stream, std::function<void()> work, float milliseconds = 0);
void RunQueued(cudaStream_t stream);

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

}  // namespace doppio::emulator

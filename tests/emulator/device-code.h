// What nvcc provides to device code, for the host's compiler. It is included ahead of the .cu files.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#undef __launch_bounds__
#define __launch_bounds__(...)

// NOLINTBEGIN(readability-identifier-naming)
extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;
// NOLINTEND(readability-identifier-naming)

void __syncthreads();
void __syncwarp();

namespace doppio::emulator {

uint64_t Shuffle(unsigned mask, uint64_t bits, int lane_xor);
void RefuseHostPointers(const void* argument, size_t size);
cudaError_t Launch(dim3 blocks, dim3 threads, size_t shared_bytes, cudaStream_t stream, std::function<void()> thread);

template <typename Argument>
Argument CheckedArgument(void* pointer) {
  static_assert(std::is_trivially_copy_constructible_v<Argument>, "A launch copies its arguments as bytes");
  Argument argument = *static_cast<Argument*>(pointer);
#if __has_builtin(__builtin_clear_padding)  // Padding may hold anything, old pointers included.
  __builtin_clear_padding(&argument);
  RefuseHostPointers(&argument, sizeof(argument));
#endif
  return argument;
}

template <typename... Parameters, size_t... kIndex>
std::function<void()> Bind(void (*kernel)(Parameters...), void** pointers, std::index_sequence<kIndex...> /*indexes*/) {
  return [kernel, ... arguments = CheckedArgument<Parameters>(pointers[kIndex])] { kernel(arguments...); };
}

template <typename... Parameters>
std::function<void()> Bind(void (*kernel)(Parameters...), void** pointers) {
  static_assert((sizeof(Parameters) + ...) <= 4096, "A kernel's arguments are limited to 4 KB");
  return Bind(kernel, pointers, std::index_sequence_for<Parameters...>());
}

}  // namespace doppio::emulator

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int lane_xor) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = doppio::emulator::Shuffle(mask, bits, lane_xor);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

template <typename Function>
cudaError_t cudaLaunchKernel(Function* kernel, dim3 blocks, dim3 threads, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return doppio::emulator::Launch(blocks, threads, shared_bytes, stream, doppio::emulator::Bind(kernel, arguments));
}

// What nvcc provides to device code, for the host's compiler. It is included ahead of the .cu files.
#pragma once

#include <cuda_runtime_api.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#undef __launch_bounds__
#define __launch_bounds__(...)
#define DOPPIO_INSPECT_BODY(body) doppio::emulator::Inspect(body)

// NOLINTBEGIN(readability-identifier-naming)
extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;
// NOLINTEND(readability-identifier-naming)

void __syncthreads();
int __syncthreads_or(int predicate);
void __syncwarp();

// Blocks run one after the other.
inline void __threadfence() {}
inline uint32_t atomicInc(uint32_t* counter, uint32_t limit) {  // NOLINT(readability-identifier-naming)
  const uint32_t old = *counter;
  *counter = old >= limit ? 0 : old + 1;
  return old;
}

inline float __uint_as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
inline uint32_t __float_as_uint(float value) { return std::bit_cast<uint32_t>(value); }

namespace doppio::emulator {

uint64_t Shuffle(unsigned mask, uint64_t bits, int lane_xor);
void RefuseHostPointers(const void* argument, size_t size);

template <typename Body>
void Inspect([[maybe_unused]] Body body) {
  static_assert(std::is_trivially_copy_constructible_v<Body>, "A body goes to the card as bytes");
#if __has_builtin(__builtin_clear_padding)  // Padding may hold anything, old pointers included.
  __builtin_clear_padding(&body);
  RefuseHostPointers(&body, sizeof(body));
#endif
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

// What the CUDA back end's kernels need from the card that is open. This header goes through nvcc, so it stays light.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>

#include "cudamatrix/device/gpu.h"
#include "cudamatrix/views.h"

namespace doppio::cuda {

// Throws an Error that names the call and the kernel.
void Check(cudaError_t status, const char* call);
[[noreturn]] void FailIn(const char* call, const char* reason);

// All kernels and library calls go to this one stream.
cudaStream_t Stream();

const GpuOptions& Options();
cudamatrix::GpuCounts& Counts();

// Buffers that a kernel may use until it returns. They only grow, and their contents are undefined.
enum class Scratch { kPartialSums, kFirstOperand, kSecondOperand, kResult, kFilter, kTrial, kWorkspace, kCount };
std::byte* ScratchBytes(Scratch which, size_t size);

template <typename T>
std::span<T> ScratchArray(Scratch which, size_t count) {
  return {reinterpret_cast<T*>(ScratchBytes(which, count * sizeof(T))), count};
}

inline CuSubMatrix ScratchMatrix(Scratch which, Shape shape) {
  return {ScratchArray<float>(which, shape.size()).data(), shape};
}

// The card's time for the work that `body` asks for. The host waits for it.
float MillisecondsOf(FunctionRef<void()> body);

// Whether each row starts where the one before ends.
template <typename T>
constexpr bool IsPacked(MatrixView<T> view) {
  return (view.sequences() == 1 || view.row_stride() == view.cols()) &&
         (view.frames() == 1 || view.frame_stride() == int64_t{view.sequences()} * view.cols());
}

const cudamatrix::Kernels& CudaKernels();

}  // namespace doppio::cuda

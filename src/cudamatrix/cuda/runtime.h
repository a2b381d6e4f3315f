// What the CUDA back end's kernels need from the card that is open. This header goes through nvcc, so it stays light.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "cudamatrix/device/element-types.h"
#include "cudamatrix/device/gpu.h"
#include "cudamatrix/views.h"

namespace doppio::cuda {

// Throws an Error that names the call and the kernel.
void Check(cudaError_t status, const char* call);
[[noreturn]] void FailIn(const char* call, const char* reason);

// All kernels and library calls go to this one stream, by way of the queue. Whoever uses it otherwise submits that
// first.
cudaStream_t Stream();
void SubmitQueued();

// Every kernel takes one argument, a list of jobs in device memory. A job is a body, which holds all its operands, and
// the blocks that it runs on. So a launch can serve many jobs, and a graph can be replayed with new operands.
struct Job {
  const void* body;
  uint32_t first_block;
  uint32_t end_block;
};

struct JobList {
  const Job* jobs;
  uint32_t count;
  uint32_t blocks;
};

struct EntryPoint {
  const void* function = nullptr;
  uint32_t threads = 0;
  uint32_t shared_bytes = 0;
};

// All the memory that a job touches. Jobs of one kernel that follow each other share a launch if they state this, and
// none writes where another reads or writes.
struct Footprint {
  std::span<const std::byte> reads;
  std::span<const std::byte> writes;  // Empty if nothing is stated.
};

void QueueJob(EntryPoint kernel, std::span<const std::byte> body, uint32_t blocks, Footprint footprint);

const GpuOptions& Options();
cudamatrix::GpuCounts& Counts();

// Buffers that a kernel may use until it returns. They only grow, and each strand has its own but for the last three.
// Their contents are undefined, except that kArrivals holds zeros and must be left so.
enum class Scratch {
  kPartialSums,
  kArrivals,
  kFirstOperand,
  kSecondOperand,
  kResult,
  kRows,
  kWeights,
  kBias,
  kTrial,
  kWorkspace,
  kBlasWorkspace
};
std::byte* ScratchBytes(Scratch which, size_t size);

template <typename T>
std::span<T> ScratchArray(Scratch which, size_t count) {
  return {reinterpret_cast<T*>(ScratchBytes(which, count * sizeof(T))), count};
}

inline CuSubMatrix ScratchMatrix(Scratch which, Shape shape, ElementType type = ElementType::kFp32) {
  const int64_t row = type == ElementType::kBf16 ? shape.cols / 2 : shape.cols;
  return {ScratchArray<float>(which, shape.rows() * row).data(), shape, shape.sequences * row, row, type};
}

// The card's time for the work that `body` asks for. The host waits for it.
float MillisecondsOf(FunctionRef<void()> body);

// Whether each row starts where the one before ends.
template <typename T>
constexpr bool IsPacked(MatrixView<T> view) {
  view = cudamatrix::AsFloats(view);
  return (view.sequences() == 1 || view.row_stride() == view.cols()) &&
         (view.frames() == 1 || view.frame_stride() == int64_t{view.sequences()} * view.cols());
}

const cudamatrix::Kernels& CudaKernels();

}  // namespace doppio::cuda

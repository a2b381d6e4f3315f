// Faulty device code, by which the tests show that the emulator notices.

// First, since it stands for nvcc.
#include "emulator/device-code.h"
//
#include <cublas_v2.h>

#include <vector>

#include "cudamatrix/cuda/launchers.h"
#include "emulator/emulator.h"

namespace doppio::emulator {
namespace {

using cuda::kBlock;

// Should reverse the first kBlock floats.
struct ReverseWithoutBarrier {
  static constexpr uint32_t kSharedBytes = kBlock * sizeof(float);

  const float* in;
  float* out;

  void operator()(uint32_t /*block*/) const {
    auto* const shared = cuda::SharedMemory<float>();
    shared[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = shared[kBlock - 1 - threadIdx.x];
  }
};

struct WaitApart {
  uint32_t lanes;

  void operator()(uint32_t /*block*/) const { threadIdx.x < lanes ? __syncwarp() : __syncthreads(); }
};

// Captures what `work` puts in the stream, calls `between`, and replays it.
void Replay(FunctionRef<void()> work, FunctionRef<void()> between) {
  cuda::SubmitQueued();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(cuda::Stream(), cudaStreamCaptureModeThreadLocal);
  work();
  cudaStreamEndCapture(cuda::Stream(), &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  between();
  cudaGraphLaunch(executable, cuda::Stream());
}

void PlantInGraph(Mistake mistake, float* out) {
  void* passing = nullptr;
  cudaMalloc(&passing, sizeof(float));
  const float on_stack = 1;
  Replay(
      [&] {
        if (mistake == Mistake::kAllocateInCapture) cudaMalloc(&passing, 1);
        if (mistake == Mistake::kWaitInCapture) cudaStreamSynchronize(cuda::Stream());
        if (mistake == Mistake::kCaptureHostPointer)
          cudaMemcpyAsync(out, &on_stack, sizeof(float), cudaMemcpyHostToDevice, cuda::Stream());
        cudaMemcpyAsync(out, passing, sizeof(float), cudaMemcpyDeviceToDevice, cuda::Stream());
      },
      [&] { cudaFree(passing); });
}

void Multiply(bool swapped, ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix c) {
  cuda::SubmitQueued();
  cublasHandle_t handle = nullptr;
  cublasCreate(&handle);
  cublasSetStream(handle, cuda::Stream());
  const float one = 1;
  const float zero = 0;
  const auto lda = static_cast<int>((swapped ? b : a).row_stride());
  const auto ldb = static_cast<int>((swapped ? a : b).row_stride());
  const cublasStatus_t status = cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, c.cols(), c.sequences(), a.cols(), &one,
                                             b.data(), CUDA_R_32F, ldb, a.data(), CUDA_R_32F, lda, &zero, c.data(),
                                             CUDA_R_32F, c.cols(), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  if (status != CUBLAS_STATUS_SUCCESS) cuda::FailIn("cublasGemmEx", cublasGetStatusString(status));
}

void Plant(Mistake mistake, ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out) {
  float* const y = out.data();
  const int64_t size = out.shape().size();
  switch (mistake) {
    case Mistake::kWriteJustBeyond:
      return cuda::MapItems(size + 1, 1, [=](int64_t i) { y[i] = 0; });
    case Mistake::kWriteFarBeyond:
      return cuda::MapItems(1, 1, [=](int64_t) { y[size + 500] = 0; });
    case Mistake::kHostPointer: {
      const std::vector<float> host(size);
      return cuda::MapItems(size, 1, [=, x = host.data()](int64_t i) { y[i] = x[i]; });
    }
    case Mistake::kReadUnwritten:
      return cuda::MapItems(
          size, 1,
          [=, x = reinterpret_cast<float*>(NewDeviceMemory(size * sizeof(float)))](int64_t i) { y[i] = x[i]; });
    case Mistake::kMissingBarrier:
      return cuda::Launch(1, ReverseWithoutBarrier{a.data(), y});
    case Mistake::kPartialBarrier:
      return cuda::Launch(1, WaitApart{5});
    case Mistake::kAllocateInCapture:
    case Mistake::kWaitInCapture:
    case Mistake::kCaptureHostPointer:
    case Mistake::kReplayFreedMemory:
      return PlantInGraph(mistake, y);
    case Mistake::kSwappedLeadingDimensions:
    case Mistake::kNone:
      return Multiply(mistake != Mistake::kNone, a, b, out);
  }
}

}  // namespace

Controls& TheControls() {
  static Controls controls{.plant = Plant};
  return controls;
}

}  // namespace doppio::emulator

doppio::emulator::Controls* DoppioEmulatorControls() { return &doppio::emulator::TheControls(); }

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
__global__ void ReverseWithoutBarrier(const float* in, float* out) {
  auto* const shared = cuda::SharedMemory<float>();
  shared[threadIdx.x] = in[threadIdx.x];
  out[threadIdx.x] = shared[kBlock - 1 - threadIdx.x];
}

__global__ void WaitApart(int32_t lanes) {
  threadIdx.x < static_cast<uint32_t>(lanes) ? __syncwarp() : __syncthreads();
}

void Multiply(bool swapped, ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix c) {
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
      return cuda::Launch(ReverseWithoutBarrier, {1, kBlock, kBlock * sizeof(float)}, a.data(), y);
    case Mistake::kPartialBarrier:
      return cuda::Launch(WaitApart, {1, kBlock}, 5);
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

// Stand-ins for cuBLAS.

#include <algorithm>
#include <vector>

#include "emulator/emulator.h"
#include "emulator/gemm.h"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

namespace doppio::emulator {
namespace {

bool IsBf16(const Operand& x) { return x.type == CUDA_R_16BF; }
int64_t StoredRows(const Operand& x) { return x.transposed ? x.cols : x.rows; }
int64_t Extent(const Operand& x) {
  return x.rows * x.cols == 0 ? 0 : ((x.transposed ? x.rows : x.cols) - 1) * x.ld + StoredRows(x);
}

int64_t IndexOf(const Operand& x, int64_t batch, int64_t i, int64_t j) {
  return batch * x.batch_stride + (x.transposed ? j + i * x.ld : i + j * x.ld);
}

float At(const Operand& x, int64_t batch, int64_t i, int64_t j) {
  return ReadElement(x.data, IsBf16(x), IndexOf(x, batch, i, j));
}

bool IsOnDevice(const Operand& x, int64_t batch) {
  const int64_t size = IsBf16(x) ? 2 : 4;
  return Extent(x) == 0 ||
         IsDeviceRange(static_cast<const char*>(x.data) + batch * x.batch_stride * size, Extent(x) * size);
}

// Of the mantissa of an operand as it is multiplied, or 0 for types that cuBLAS does not combine.
int BitsOf(const Gemm& g) {
  if (g.a.type != g.b.type || (g.c.type != CUDA_R_32F && g.c.type != g.a.type)) return 0;
  if (g.compute == CUBLAS_COMPUTE_32F) return g.a.type == CUDA_R_32F || IsBf16(g.a) ? 23 : 0;
  if (g.a.type != CUDA_R_32F) return 0;
  return g.compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? 10 : g.compute == CUBLAS_COMPUTE_32F_FAST_16BF ? 7 : 0;
}

void Multiply(const Gemm& g, float alpha, float beta, int64_t batch) {
  const int64_t depth = g.a.cols;
  const int bits = BitsOf(g);
  std::vector<float> rows(g.a.rows * depth);
  std::vector<float> column(depth);
  for (int64_t i = 0; i < g.a.rows; ++i) {
    for (int64_t k = 0; k < depth; ++k) rows[i * depth + k] = Rounded(At(g.a, batch, i, k), bits);
  }
  for (int64_t j = 0; j < g.c.cols; ++j) {
    for (int64_t k = 0; k < depth; ++k) column[k] = Rounded(At(g.b, batch, k, j), bits);
    for (int64_t i = 0; i < g.c.rows; ++i) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t k = 0; k < depth; ++k) sum += rows[i * depth + k] * column[k];
      sum = beta == 0 ? alpha * sum : alpha * sum + beta * At(g.c, batch, i, j);  // With beta = 0, C need not be valid.
      if (g.bias != nullptr) sum += ReadElement(g.bias, IsBf16(g.c), i);
      WriteElement(g.rectify && !(sum > 0) ? 0 : sum, g.c.data, IsBf16(g.c), IndexOf(g.c, batch, i, j));
    }
  }
}

}  // namespace

cublasStatus_t EnqueueGemm(cudaStream_t stream, const Gemm& g) {
  if (BitsOf(g) == 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  for (const Operand& x : {g.a, g.b, g.c}) {
    if (x.rows < 0 || x.cols < 0 || g.batches < 0 || x.ld < std::max<int64_t>(1, StoredRows(x)))
      return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (IsDeviceAddress(g.alpha) || IsDeviceAddress(g.beta)) Fault("alpha and beta belong on the host");
  if (g.batches > 1 && std::abs(g.c.batch_stride) < Extent(g.c)) Fault("the results of a batched GEMM overlap");
  if (g.c.data == g.a.data || g.c.data == g.b.data) Fault("a GEMM's result is one of its operands");
  const float alpha = *static_cast<const float*>(g.alpha) * PlantedFactor("gemm");
  const auto work = [=, beta = *static_cast<const float*>(g.beta)] {
    for (const Operand& x : {g.a, g.b, g.c}) {
      if (!IsOnDevice(x, 0) || !IsOnDevice(x, g.batches - 1)) Fault("an operand of a GEMM is out of bounds, or freed");
    }
    for (int64_t batch = 0; batch < g.batches; ++batch) Multiply(g, alpha, beta, batch);
  };
  EnqueueKernel(stream, work, 1);
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace doppio::emulator

namespace em = doppio::emulator;

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  em::RefuseInCapture("an allocation");
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

// It goes back to the library's own workspace.
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  handle->has_workspace = em::IsDeviceRange(workspace, bytes) && reinterpret_cast<uintptr_t>(workspace) % 256 == 0;
  return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t /*mode*/) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : 0;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "invalid value" : "not supported";
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void* alpha, const void* a, cudaDataType a_type, int lda,
                                          long long a_stride, const void* b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_stride, int batches, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (algorithm != CUBLAS_GEMM_DEFAULT) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (!handle->has_workspace) em::RefuseInCapture("an allocation by cuBLAS");
  return em::EnqueueGemm(handle->stream, {{a, a_type, op_a != CUBLAS_OP_N, m, k, lda, a_stride},
                                          {b, b_type, op_b != CUBLAS_OP_N, k, n, ldb, b_stride},
                                          {c, c_type, false, m, n, ldc, c_stride},
                                          alpha,
                                          beta,
                                          batches,
                                          compute});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                                    c_type, ldc, 0, 1, compute, algorithm);
}

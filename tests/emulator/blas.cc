// Stand-ins for cuBLAS. Matrices are column-major: element (i, j) is at i + j * ld.

#include <cublas_v2.h>

#include <algorithm>
#include <vector>

#include "emulator/emulator.h"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
};

namespace doppio::emulator {
namespace {

// op(X), which is rows x cols.
struct Operand {
  const float* data;
  bool transposed;
  int64_t rows;
  int64_t cols;
  int64_t ld;
  int64_t batch_stride;

  int64_t StoredRows() const { return transposed ? cols : rows; }
  int64_t StoredCols() const { return transposed ? rows : cols; }
  int64_t Extent() const { return rows * cols == 0 ? 0 : (StoredCols() - 1) * ld + StoredRows(); }
  bool HasValidLd() const { return ld >= std::max<int64_t>(1, StoredRows()); }
  const float& At(int64_t batch, int64_t i, int64_t j) const {
    return data[batch * batch_stride + (transposed ? j + i * ld : i + j * ld)];
  }
};

void Multiply(float alpha, Operand a, Operand b, float beta, Operand c, int64_t batch, int bits) {
  const int64_t depth = a.cols;
  std::vector<float> rows(a.rows * depth);
  std::vector<float> column(depth);
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t k = 0; k < depth; ++k) rows[i * depth + k] = Rounded(a.At(batch, i, k), bits);
  }
  for (int64_t j = 0; j < c.cols; ++j) {
    for (int64_t k = 0; k < depth; ++k) column[k] = Rounded(b.At(batch, k, j), bits);
    for (int64_t i = 0; i < c.rows; ++i) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t k = 0; k < depth; ++k) sum += rows[i * depth + k] * column[k];
      auto& result = const_cast<float&>(c.At(batch, i, j));
      result = beta == 0 ? alpha * sum : alpha * sum + beta * result;  // With beta = 0, C need not be valid.
    }
  }
}

}  // namespace
}  // namespace doppio::emulator

namespace em = doppio::emulator;

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType /*type*/, int* value) {
  *value = 0;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "invalid value" : "not supported";
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void* alpha, const void* a_data, cudaDataType a_type,
                                          int lda, long long a_stride, const void* b_data, cudaDataType b_type, int ldb,
                                          long long b_stride, const void* beta, void* c_data, cudaDataType c_type,
                                          int ldc, long long c_stride, int batches, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const int bits = compute == CUBLAS_COMPUTE_32F             ? 23
                   : compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? 10
                   : compute == CUBLAS_COMPUTE_32F_FAST_16BF ? 7
                                                             : 0;
  if (bits == 0 || a_type != CUDA_R_32F || b_type != CUDA_R_32F || c_type != CUDA_R_32F ||
      algorithm != CUBLAS_GEMM_DEFAULT) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const em::Operand a{static_cast<const float*>(a_data), op_a != CUBLAS_OP_N, m, k, lda, a_stride};
  const em::Operand b{static_cast<const float*>(b_data), op_b != CUBLAS_OP_N, k, n, ldb, b_stride};
  const em::Operand c{static_cast<const float*>(c_data), false, m, n, ldc, c_stride};
  if (m < 0 || n < 0 || k < 0 || batches < 0 || !a.HasValidLd() || !b.HasValidLd() || !c.HasValidLd()) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (em::IsDeviceAddress(alpha) || em::IsDeviceAddress(beta)) em::Fault("alpha and beta belong on the host");
  if (batches > 1 && std::abs(c_stride) < c.Extent()) em::Fault("the results of a batched GEMM overlap");
  if (c_data == a_data || c_data == b_data) em::Fault("a GEMM's result is one of its operands");
  for (const em::Operand& x : {a, b, c}) {
    for (const int64_t batch : {0, batches - 1}) {
      if (x.Extent() == 0 || em::IsDeviceRange(x.data + batch * x.batch_stride, x.Extent() * sizeof(float))) continue;
      em::Fault("an operand of a GEMM is out of bounds");
    }
  }
  const float scale = *static_cast<const float*>(alpha) * em::PlantedFactor("gemm");
  const auto work = [=, keep = *static_cast<const float*>(beta)] {
    for (int64_t batch = 0; batch < batches; ++batch) em::Multiply(scale, a, b, keep, c, batch, bits);
  };
  em::Enqueue(handle->stream, work, 1);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                                    c_type, ldc, 0, 1, compute, algorithm);
}

// Stand-ins for the calls of cuBLASLt that need a card. Descriptors are the real library's, and are read back from it.

#include <cublasLt.h>

#include <array>
#include <cstring>

#include "emulator/emulator.h"
#include "emulator/gemm.h"

namespace doppio::emulator {
namespace {

template <typename Value, typename Get, typename Descriptor, typename Attribute>
Value Read(Get get, Descriptor descriptor, Attribute attribute) {
  Value value{};
  size_t written = 0;
  if (get(descriptor, attribute, &value, sizeof(Value), &written) != CUBLAS_STATUS_SUCCESS)
    Fault("cuBLASLt cannot read a descriptor back");
  return value;
}

template <typename Value>
Value Read(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute) {
  return Read<Value>(cublasLtMatrixLayoutGetAttribute, layout, attribute);
}

template <typename Value>
Value Read(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute) {
  return Read<Value>(cublasLtMatmulDescGetAttribute, operation, attribute);
}

Operand OperandOf(const void* data, cublasLtMatrixLayout_t layout, bool transposed) {
  const auto rows = Read<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_ROWS);
  const auto cols = Read<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_COLS);
  return {data,
          Read<cudaDataType>(layout, CUBLASLT_MATRIX_LAYOUT_TYPE),
          transposed,
          transposed ? cols : rows,
          transposed ? rows : cols,
          Read<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_LD),
          Read<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)};
}

using Alignments = std::array<uint32_t, 3>;  // That an algorithm counts on, for A, B and C.

}  // namespace
}  // namespace doppio::emulator

namespace em = doppio::emulator;

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  static int context = 0;
  em::RefuseInCapture("an allocation");
  *handle = reinterpret_cast<cublasLtHandle_t>(&context);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t /*operation*/,
                                              cublasLtMatrixLayout_t /*a*/, cublasLtMatrixLayout_t /*b*/,
                                              cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t /*d*/,
                                              cublasLtMatmulPreference_t preference, int /*wanted*/,
                                              cublasLtMatmulHeuristicResult_t results[], int* found) {
  if (!em::TheControls().supports_epilogues) return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto read = [&](cublasLtMatmulPreferenceAttributes_t attribute) {
    return em::Read<uint32_t>(cublasLtMatmulPreferenceGetAttribute, preference, attribute);
  };
  const em::Alignments alignments{read(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES),
                                  read(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES),
                                  read(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)};
  std::memcpy(&results[0].algo, &alignments, sizeof alignments);
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha, const void* a,
                              cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout,
                              const void* beta, const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  if (handle == nullptr || c != d || c_layout != d_layout || !em::IsDeviceRange(workspace, workspace_bytes))
    return CUBLAS_STATUS_INVALID_VALUE;
  const auto transposed = [&](cublasLtMatmulDescAttributes_t which) {
    return em::Read<cublasOperation_t>(operation, which) != CUBLAS_OP_N;
  };
  const auto epilogue = em::Read<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE);
  const em::Gemm gemm{em::OperandOf(a, a_layout, transposed(CUBLASLT_MATMUL_DESC_TRANSA)),
                      em::OperandOf(b, b_layout, transposed(CUBLASLT_MATMUL_DESC_TRANSB)),
                      em::OperandOf(c, c_layout, false),
                      alpha,
                      beta,
                      em::Read<int32_t>(c_layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT),
                      em::Read<cublasComputeType_t>(operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE),
                      (epilogue & CUBLASLT_EPILOGUE_BIAS) != 0
                          ? em::Read<void*>(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER)
                          : nullptr,
                      (epilogue & CUBLASLT_EPILOGUE_RELU) != 0};
  if (gemm.a.rows != gemm.c.rows || gemm.a.cols != gemm.b.rows || gemm.b.cols != gemm.c.cols)
    return CUBLAS_STATUS_INVALID_VALUE;
  em::Alignments alignments{};
  std::memcpy(&alignments, algorithm, sizeof alignments);
  const auto misaligned = [](const void* data, uint32_t bytes) {
    return reinterpret_cast<uintptr_t>(data) % bytes != 0;
  };
  if (misaligned(a, alignments[0]) || misaligned(b, alignments[1]) || misaligned(c, alignments[2]) ||
      misaligned(gemm.bias, 16)) {
    em::Fault("an operand is not aligned as cuBLASLt was promised");
  }
  return em::EnqueueGemm(stream, gemm);
}

// What the stand-ins for cuBLAS and cuBLASLt share. Matrices are column-major: element (i, j) is at i + j * ld.
#pragma once

#include <cublas_v2.h>

#include <cstdint>

namespace doppio::emulator {

// op(X), which is rows x cols.
struct Operand {
  const void* data;
  cudaDataType type;
  bool transposed;
  int64_t rows;
  int64_t cols;
  int64_t ld;
  int64_t batch_stride;
};

struct Gemm {
  Operand a;
  Operand b;
  Operand c;
  const void* alpha;
  const void* beta;
  int64_t batches;
  cublasComputeType_t compute;
  const void* bias = nullptr;  // Of the type of C, for each of its rows.
  bool rectify = false;
};

cublasStatus_t EnqueueGemm(cudaStream_t stream, const Gemm& gemm);

}  // namespace doppio::emulator

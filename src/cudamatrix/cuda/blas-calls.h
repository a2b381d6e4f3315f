// All that is asked of cuBLAS and cuBLASLt, in their own column-major terms.
#pragma once

#include <cstdint>
#include <string>

#include "base/context.h"

namespace doppio::cuda {

struct BlasMatrix {
  const void* data = nullptr;
  bool bf16 = false;
  int ld = 0;  // In elements, as is the next.
  int64_t batch_stride = 0;
  bool transposed = false;
};

// C = alpha op(A) op(B) + beta C, where C is m x n. A and B have one type, and if that is fp32 then so has C.
struct Gemm {
  Precision precision = Precision::kFp32;
  int m = 0;
  int n = 0;
  int k = 0;
  int batches = 1;
  float alpha = 1;
  float beta = 0;
  BlasMatrix a;
  BlasMatrix b;
  BlasMatrix c;
};

void QueueGemm(const Gemm& gemm);

// The same, with a bias of C's type, if any, added to each column, and then perhaps a rectifier. False, with nothing
// done, if cuBLASLt has no kernel for it.
bool QueueGemmWithEpilogue(const Gemm& gemm, const void* bias, bool rectify);

void ForgetBlasPlans();

// It is an Error if the library cannot be loaded.
int BlasMajorVersion();
std::string BlasVersion();

}  // namespace doppio::cuda

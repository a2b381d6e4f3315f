// cuBLAS is column-major, so it sees each of our matrices transposed, and C = A B is asked of it as C^T = B^T A^T.

#include "cudamatrix/cuda/blas.h"

#include <cublas_v2.h>
#include <fmt/core.h>

#include <limits>

#include "cudamatrix/cuda/runtime.h"
#include "cudamatrix/elementwise.h"

namespace doppio::cuda {
namespace {

// With fewer sequences than this, a product per frame would leave most of each tile empty.
constexpr int32_t kLeastBatchedRows = 16;

void CheckBlas(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) FailIn(call, cublasGetStatusString(status));
}

cublasHandle_t BlasHandle() {
  static auto* const handle = [] {
    cublasHandle_t made = nullptr;
    CheckBlas(cublasCreate(&made), "cublasCreate");
    CheckBlas(cublasSetStream(made, Stream()), "cublasSetStream");
    return made;
  }();
  return handle;
}

// The operands stay floats in all three; the tensor cores round them as they read.
cublasComputeType_t ComputeType(Precision precision) {
  if (precision == Precision::kTf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  return precision == Precision::kFp32 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_FAST_16BF;
}

cublasOperation_t OperationOf(Transpose op) { return op == Transpose::kYes ? CUBLAS_OP_T : CUBLAS_OP_N; }

// The one distance between consecutive rows, or 0 if there is none that cuBLAS would take.
int LeadingDimension(ConstCuSubMatrix view) {
  if (view.rows() == 1) return view.cols();
  const int64_t stride = view.sequences() == 1 ? view.frame_stride() : view.row_stride();
  const bool even = view.frames() == 1 || view.frame_stride() == view.sequences() * stride;
  return even && stride >= view.cols() && stride <= std::numeric_limits<int>::max() ? static_cast<int>(stride) : 0;
}

// The view itself if its rows are evenly spaced, and else a copy.
ConstCuSubMatrix Even(ConstCuSubMatrix view, Scratch scratch) {
  if (LeadingDimension(view) != 0) return view;
  const CuSubMatrix copy = ScratchMatrix(scratch, view.shape());
  Copy(view, copy);
  return copy;
}

void Gemm(Precision precision, float alpha, ConstCuSubMatrix a, Transpose op_a, ConstCuSubMatrix b, Transpose op_b,
          float beta, CuSubMatrix c) {
  if (c.empty()) return;
  if (a.empty()) return beta == 0 ? Fill(0, c) : CopyScaled(beta, c, c);
  a = Even(a, Scratch::kFirstOperand);
  b = Even(b, Scratch::kSecondOperand);
  const CuSubMatrix result = LeadingDimension(c) != 0 ? c : ScratchMatrix(Scratch::kResult, c.shape());
  if (beta != 0) Copy(c, result);
  const auto depth = static_cast<int>(op_a == Transpose::kYes ? a.rows() : a.cols());
  CheckBlas(
      cublasGemmEx(BlasHandle(), OperationOf(op_b), OperationOf(op_a), c.cols(), static_cast<int>(c.rows()), depth,
                   &alpha, b.data(), CUDA_R_32F, LeadingDimension(b), a.data(), CUDA_R_32F, LeadingDimension(a), &beta,
                   result.data(), CUDA_R_32F, LeadingDimension(result), ComputeType(precision), CUBLAS_GEMM_DEFAULT),
      "cublasGemmEx");
  Copy(result, c);
}

}  // namespace

std::string BlasVersion() {
  int major = 0;
  int minor = 0;
  CheckBlas(cublasGetProperty(MAJOR_VERSION, &major), "cublasGetProperty");
  CheckBlas(cublasGetProperty(MINOR_VERSION, &minor), "cublasGetProperty");
  return fmt::format("cuBLAS {}.{}", major, minor);
}

void MultiplyRows(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b, float beta,
                  CuSubMatrix c) {
  // Subsampled and broadcast frames are read in place, as a batch of one product per frame.
  const int a_stride = LeadingDimension(a.Frames(0, 1));
  const int c_stride = LeadingDimension(c.Frames(0, 1));
  const bool batched = !a.empty() && !c.empty() && (LeadingDimension(a) == 0 || LeadingDimension(c) == 0) &&
                       a.shape() == Shape{c.frames(), c.sequences(), a.cols()} && c.sequences() >= kLeastBatchedRows &&
                       a_stride != 0 && c_stride != 0 && a.frame_stride() >= 0 &&
                       c.frame_stride() >= int64_t{c.sequences()} * c_stride;
  if (!batched) return Gemm(precision, alpha, a, Transpose::kNo, b, op_b, beta, c);
  b = Even(b, Scratch::kSecondOperand);
  CheckBlas(cublasGemmStridedBatchedEx(BlasHandle(), OperationOf(op_b), CUBLAS_OP_N, c.cols(), c.sequences(), a.cols(),
                                       &alpha, b.data(), CUDA_R_32F, LeadingDimension(b), 0, a.data(), CUDA_R_32F,
                                       a_stride, a.frame_stride(), &beta, c.data(), CUDA_R_32F, c_stride,
                                       c.frame_stride(), c.frames(), ComputeType(precision), CUBLAS_GEMM_DEFAULT),
            "cublasGemmStridedBatchedEx");
}

void MultiplyTransposed(Precision precision, float alpha, ConstCuSubMatrix a, ConstCuSubMatrix b, Transpose op_b,
                        float beta, CuSubMatrix c) {
  Gemm(precision, alpha, a, Transpose::kYes, b, op_b, beta, c);
}

}  // namespace doppio::cuda

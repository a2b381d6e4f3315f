#include "cudamatrix/cuda/blas-calls.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <fmt/core.h>

#include <map>
#include <memory>

#include "cudamatrix/cuda/libraries.h"
#include "cudamatrix/cuda/queue.h"

namespace doppio::cuda {
namespace {

constexpr size_t kWorkspaceBytes = size_t{32} << 20;  // As NVIDIA advises for Hopper.

// The header overloads these two.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                              const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                              cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
using Stride = long long;  // NOLINT(google-runtime-int)
using BatchedGemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                                     const void*, cudaDataType, int, Stride, const void*, cudaDataType, int, Stride,
                                     const void*, void*, cudaDataType, int, Stride, int, cublasComputeType_t,
                                     cublasGemmAlgo_t);
static_assert(sizeof(static_cast<GemmEx*>(&cublasGemmEx)) ==
                  sizeof(static_cast<BatchedGemmEx*>(&cublasGemmStridedBatchedEx)),
              "This compiles only if the types are the header's");

// These calls are the same since version 12. Each version brings its own runtime, which the driver must support, so
// none newer than ours is taken.
const NvidiaLibrary& Blas() {
  static const NvidiaLibrary library = [] {
    NvidiaLibrary::Name name{"cuBLAS", {"libcublasLt.so", "libcublas.so"}, {}, "DOPPIO_CUBLAS_LIBRARY"};
    for (int version = CUBLAS_VER_MAJOR; version >= 12; --version) name.versions.push_back(version);
    return NvidiaLibrary(name);
  }();
  return library;
}

#define DOPPIO_BLAS(name) DOPPIO_FUNCTION(Blas(), name)

void CheckBlas(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) FailIn(call, DOPPIO_BLAS(cublasGetStatusString)(status));
}

// With a workspace of ours, cuBLAS allocates nothing while a graph is captured.
struct Handles {
  Handles() {
    CheckBlas(DOPPIO_BLAS(cublasCreate)(&blas), "cublasCreate");
    CheckBlas(DOPPIO_BLAS(cublasSetStream)(blas, Stream()), "cublasSetStream");
    CheckBlas(DOPPIO_BLAS(cublasSetWorkspace)(blas, workspace, kWorkspaceBytes), "cublasSetWorkspace");
    CheckBlas(DOPPIO_BLAS(cublasSetMathMode)(blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
              "cublasSetMathMode");
    CheckBlas(DOPPIO_BLAS(cublasLtCreate)(&lt), "cublasLtCreate");
  }

  void* workspace = ScratchBytes(Scratch::kBlasWorkspace, kWorkspaceBytes);
  cublasHandle_t blas = nullptr;
  cublasLtHandle_t lt = nullptr;
};

const Handles& TheHandles() {
  static const Handles handles;
  return handles;
}

// Operands in fp32 may still be rounded by the tensor cores as they read.
cublasComputeType_t ComputeType(const Gemm& gemm) {
  if (gemm.a.bf16 || gemm.precision == Precision::kFp32) return CUBLAS_COMPUTE_32F;
  return gemm.precision == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F_FAST_16BF;
}

cudaDataType TypeOf(const BlasMatrix& matrix) { return matrix.bf16 ? CUDA_R_16BF : CUDA_R_32F; }
cublasOperation_t OperationOf(const BlasMatrix& matrix) { return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

// Of every column, in bytes.
uint32_t AlignmentOf(const BlasMatrix& matrix) {
  const uint64_t size = matrix.bf16 ? 2 : 4;
  const uint64_t bits = reinterpret_cast<uintptr_t>(matrix.data) | matrix.ld * size | matrix.batch_stride * size | 256;
  return static_cast<uint32_t>(bits & -bits);
}

std::string ShapeKey(const Gemm& g) {
  std::string key = KeyOf(ComputeType(g), g.m, g.n, g.k, g.batches);
  for (const BlasMatrix& x : {g.a, g.b, g.c}) key += KeyOf(x.bf16, x.ld, x.batch_stride, x.transposed, AlignmentOf(x));
  return key;
}

// What cuBLASLt needs to know of one shape.
class LtPlan {
 public:
  LtPlan(const Gemm& g, const void* bias, cublasLtEpilogue_t epilogue)
      : a_(g.a.transposed ? Layout(g.a, g.k, g.m, g.batches) : Layout(g.a, g.m, g.k, g.batches)),
        b_(g.b.transposed ? Layout(g.b, g.n, g.k, g.batches) : Layout(g.b, g.k, g.n, g.batches)),
        c_(Layout(g.c, g.m, g.n, g.batches)) {
    cublasLtMatmulDesc_t operation = nullptr;
    CheckBlas(DOPPIO_BLAS(cublasLtMatmulDescCreate)(&operation, ComputeType(g), CUDA_R_32F),
              "cublasLtMatmulDescCreate");
    operation_.reset(operation, DOPPIO_BLAS(cublasLtMatmulDescDestroy));
    Set(CUBLASLT_MATMUL_DESC_TRANSA, OperationOf(g.a));
    Set(CUBLASLT_MATMUL_DESC_TRANSB, OperationOf(g.b));
    Set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    Set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    FindAlgorithm(g);
  }

  bool supported() const { return found_ > 0; }

  cublasStatus_t Issue(const Gemm& g, const void* bias) const {
    Set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    return DOPPIO_BLAS(cublasLtMatmul)(TheHandles().lt, operation_.get(), &g.alpha, g.a.data, a_.get(), g.b.data,
                                       b_.get(), &g.beta, g.c.data, c_.get(), const_cast<void*>(g.c.data), c_.get(),
                                       &choice_.algo, TheHandles().workspace, kWorkspaceBytes, Stream());
  }

  bool TryNow(const Gemm& g, const void* bias) {
    if (!supported()) return false;
    SubmitQueued();
    const cublasStatus_t status = Issue(g, bias);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
      found_ = 0;
      return false;
    }
    CheckBlas(status, "cublasLtMatmul");
    ++Counts().kernels;
    ++Counts().submissions;
    return true;
  }

 private:
  using OwnedLayout = std::shared_ptr<cublasLtMatrixLayoutOpaque_t>;

  static OwnedLayout Layout(const BlasMatrix& matrix, int rows, int cols, int32_t batches) {
    cublasLtMatrixLayout_t layout = nullptr;
    CheckBlas(DOPPIO_BLAS(cublasLtMatrixLayoutCreate)(&layout, TypeOf(matrix), rows, cols, matrix.ld),
              "cublasLtMatrixLayoutCreate");
    OwnedLayout owned(layout, DOPPIO_BLAS(cublasLtMatrixLayoutDestroy));
    const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
      CheckBlas(DOPPIO_BLAS(cublasLtMatrixLayoutSetAttribute)(layout, attribute, &value, sizeof value),
                "cublasLtMatrixLayoutSetAttribute");
    };
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batches);
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
    return owned;
  }

  template <typename Value>
  void Set(cublasLtMatmulDescAttributes_t attribute, Value value) const {
    CheckBlas(DOPPIO_BLAS(cublasLtMatmulDescSetAttribute)(operation_.get(), attribute, &value, sizeof(Value)),
              "cublasLtMatmulDescSetAttribute");
  }

  void FindAlgorithm(const Gemm& g) {
    cublasLtMatmulPreference_t preference = nullptr;
    CheckBlas(DOPPIO_BLAS(cublasLtMatmulPreferenceCreate)(&preference), "cublasLtMatmulPreferenceCreate");
    const std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owned(preference,
                                                                  DOPPIO_BLAS(cublasLtMatmulPreferenceDestroy));
    const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      CheckBlas(DOPPIO_BLAS(cublasLtMatmulPreferenceSetAttribute)(preference, attribute, &value, sizeof value),
                "cublasLtMatmulPreferenceSetAttribute");
    };
    set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{kWorkspaceBytes});
    set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, AlignmentOf(g.a));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, AlignmentOf(g.b));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, AlignmentOf(g.c));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, AlignmentOf(g.c));
    const cublasStatus_t status = DOPPIO_BLAS(cublasLtMatmulAlgoGetHeuristic)(
        TheHandles().lt, operation_.get(), a_.get(), b_.get(), c_.get(), c_.get(), preference, 1, &choice_, &found_);
    if (status != CUBLAS_STATUS_SUCCESS) found_ = 0;  // The plain product will report a fault of the card.
  }

  OwnedLayout a_;
  OwnedLayout b_;
  OwnedLayout c_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation_;
  cublasLtMatmulHeuristicResult_t choice_{};
  int found_ = 0;
};

std::map<std::string, std::shared_ptr<LtPlan>>& Plans() {
  // Never destroyed, since the library may be unloaded first.
  static auto* const plans = new std::map<std::string, std::shared_ptr<LtPlan>>;
  return *plans;
}

}  // namespace

void ForgetBlasPlans() { Plans().clear(); }

void QueueGemm(const Gemm& gemm) {
  const auto issue = [handle = TheHandles().blas, g = gemm] {
    void* const c = const_cast<void*>(g.c.data);
    CheckBlas(
        g.batches == 1
            ? DOPPIO_TYPED_FUNCTION(Blas(), cublasGemmEx, GemmEx)(
                  handle, OperationOf(g.a), OperationOf(g.b), g.m, g.n, g.k, &g.alpha, g.a.data, TypeOf(g.a), g.a.ld,
                  g.b.data, TypeOf(g.b), g.b.ld, &g.beta, c, TypeOf(g.c), g.c.ld, ComputeType(g), CUBLAS_GEMM_DEFAULT)
            : DOPPIO_TYPED_FUNCTION(Blas(), cublasGemmStridedBatchedEx, BatchedGemmEx)(
                  handle, OperationOf(g.a), OperationOf(g.b), g.m, g.n, g.k, &g.alpha, g.a.data, TypeOf(g.a), g.a.ld,
                  g.a.batch_stride, g.b.data, TypeOf(g.b), g.b.ld, g.b.batch_stride, &g.beta, c, TypeOf(g.c), g.c.ld,
                  g.c.batch_stride, g.batches, ComputeType(g), CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
  };
  QueueCall({KeyOf('G', gemm.alpha, gemm.beta) + ShapeKey(gemm), {gemm.a.data, gemm.b.data, gemm.c.data}, issue});
}

bool QueueGemmWithEpilogue(const Gemm& gemm, const void* bias, bool rectify) {
  constexpr size_t kMostPlans = 4096;
  if (reinterpret_cast<uintptr_t>(bias) % 16 != 0) return false;  // The choice of a kernel does not allow for less.
  const cublasLtEpilogue_t epilogue = bias == nullptr ? CUBLASLT_EPILOGUE_RELU
                                      : rectify       ? CUBLASLT_EPILOGUE_RELU_BIAS
                                                      : CUBLASLT_EPILOGUE_BIAS;
  if (Plans().size() >= kMostPlans) ForgetBlasPlans();
  const std::string shape = KeyOf('E', epilogue) + ShapeKey(gemm);
  std::shared_ptr<LtPlan>& plan = Plans()[shape];
  if (plan == nullptr) {  // The first time does not wait in the queue, in case the library refuses it after all.
    plan = std::make_shared<LtPlan>(gemm, bias, epilogue);
    return plan->TryNow(gemm, bias);
  }
  if (!plan->supported()) return false;
  QueueCall({shape + KeyOf(gemm.alpha, gemm.beta), {gemm.a.data, gemm.b.data, gemm.c.data, bias}, [=] {
               CheckBlas(plan->Issue(gemm, bias), "cublasLtMatmul");
             }});
  return true;
}

int BlasMajorVersion() {
  int major = 0;
  CheckBlas(DOPPIO_BLAS(cublasGetProperty)(MAJOR_VERSION, &major), "cublasGetProperty");
  return major;
}

std::string BlasVersion() {
  int minor = 0;
  CheckBlas(DOPPIO_BLAS(cublasGetProperty)(MINOR_VERSION, &minor), "cublasGetProperty");
  return fmt::format("cuBLAS {}.{}", BlasMajorVersion(), minor);
}

}  // namespace doppio::cuda

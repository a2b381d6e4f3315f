#include "cudamatrix/cuda/cudnn-calls.h"

#include <cudnn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/message.h"
#include "cudamatrix/cuda/blas-calls.h"
#include "cudamatrix/cuda/libraries.h"
#include "cudamatrix/cuda/runtime.h"

namespace doppio::cuda {
namespace {

constexpr std::array kForwardAlgorithms{CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                        CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM};
constexpr std::array kDataAlgorithms{CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, CUDNN_CONVOLUTION_BWD_DATA_ALGO_0};
constexpr std::array kFilterAlgorithms{CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0};

const NvidiaLibrary& Cudnn() {
  static const NvidiaLibrary library({"cuDNN", {"libcudnn.so"}, {CUDNN_MAJOR}, "DOPPIO_CUDNN_LIBRARY"});
  return library;
}

#define DOPPIO_CUDNN(name) DOPPIO_FUNCTION(Cudnn(), name)

void CheckCudnn(cudnnStatus_t status, const char* call) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  FailIn(call,
         FormatMessage("{}; `cudnn`=false does without cuDNN", DOPPIO_CUDNN(cudnnGetErrorString)(status)).c_str());
}

// False for "not supported", which since cuDNN 9 is a range of codes.
bool Accepted(cudnnStatus_t status, const char* call) {
#if CUDNN_MAJOR >= 9
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return false;
#else
  if (status == CUDNN_STATUS_NOT_SUPPORTED) return false;
#endif
  CheckCudnn(status, call);
  return true;
}

cudnnHandle_t CudnnHandle() {
  static auto* const handle = [] {
    cudnnHandle_t made = nullptr;
    CheckCudnn(DOPPIO_CUDNN(cudnnCreate)(&made), "cudnnCreate");
    CheckCudnn(DOPPIO_CUDNN(cudnnSetStream)(made, Stream()), "cudnnSetStream");
    return made;
  }();
  return handle;
}

template <typename Object>
using Descriptor = std::unique_ptr<Object, cudnnStatus_t (*)(Object*)>;

template <typename Object>
Descriptor<Object> NewDescriptor(cudnnStatus_t (*create)(Object**), cudnnStatus_t (*destroy)(Object*)) {
  Object* object = nullptr;
  CheckCudnn(create(&object), "cudnnCreate...Descriptor");
  return {object, destroy};
}

class LegacyConvolution final : public CudnnConvolution {
 public:
  explicit LegacyConvolution(const Convolution& c) : direction_(c.direction) {
    const cudnnDataType_t type = c.bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
    CheckCudnn(DOPPIO_CUDNN(cudnnSetTensor4dDescriptor)(x_.get(), CUDNN_TENSOR_NHWC, type, 1, c.channels, c.InFrames(),
                                                        c.sequences),
               "cudnnSetTensor4dDescriptor");
    CheckCudnn(DOPPIO_CUDNN(cudnnSetTensor4dDescriptor)(y_.get(), CUDNN_TENSOR_NHWC, type, 1, c.outputs, c.out_frames,
                                                        c.sequences),
               "cudnnSetTensor4dDescriptor");
    CheckCudnn(
        DOPPIO_CUDNN(cudnnSetFilter4dDescriptor)(w_.get(), type, CUDNN_TENSOR_NHWC, c.outputs, c.channels, c.taps, 1),
        "cudnnSetFilter4dDescriptor");
    CheckCudnn(DOPPIO_CUDNN(cudnnSetConvolution2dDescriptor)(convolution_.get(), 0, 0, c.stride, 1, c.dilation, 1,
                                                             c.flipped ? CUDNN_CONVOLUTION : CUDNN_CROSS_CORRELATION,
                                                             CUDNN_DATA_FLOAT),
               "cudnnSetConvolution2dDescriptor");
    CheckCudnn(DOPPIO_CUDNN(cudnnSetTensor4dDescriptor)(bias_.get(), CUDNN_TENSOR_NHWC, type, 1, c.outputs, 1, 1),
               "cudnnSetTensor4dDescriptor");
    CheckCudnn(
        DOPPIO_CUDNN(cudnnSetActivationDescriptor)(identity_.get(), CUDNN_ACTIVATION_IDENTITY, CUDNN_PROPAGATE_NAN, 0),
        "cudnnSetActivationDescriptor");
    // The default math allows TF32. CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION could round to half precision.
    const cudnnMathType_t math = c.bf16 ? CUDNN_TENSOR_OP_MATH : c.tensor_cores ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH;
    CheckCudnn(DOPPIO_CUDNN(cudnnSetConvolutionMathType)(convolution_.get(), math), "cudnnSetConvolutionMathType");
  }

  std::optional<size_t> WorkspaceBytes(int32_t algorithm) const override {
    size_t bytes = 0;
    cudnnStatus_t status{};
    if (direction_ == Direction::kForward) {
      status = DOPPIO_CUDNN(cudnnGetConvolutionForwardWorkspaceSize)(
          CudnnHandle(), x_.get(), w_.get(), convolution_.get(), y_.get(), kForwardAlgorithms[algorithm], &bytes);
    } else if (direction_ == Direction::kBackwardData) {
      status = DOPPIO_CUDNN(cudnnGetConvolutionBackwardDataWorkspaceSize)(
          CudnnHandle(), w_.get(), y_.get(), convolution_.get(), x_.get(), kDataAlgorithms[algorithm], &bytes);
    } else {
      status = DOPPIO_CUDNN(cudnnGetConvolutionBackwardFilterWorkspaceSize)(
          CudnnHandle(), x_.get(), y_.get(), convolution_.get(), w_.get(), kFilterAlgorithms[algorithm], &bytes);
    }
    return Accepted(status, "cudnnGetConvolution...WorkspaceSize") ? std::optional(bytes) : std::nullopt;
  }

  bool Run(int32_t algorithm, ConvolutionTensors t, float beta, void* workspace, size_t bytes) const override {
    const float alpha = 1;
    if (t.bias != nullptr) {  // Releases differ in how they refuse a type, and the plain call will report a real fault.
      return DOPPIO_CUDNN(cudnnConvolutionBiasActivationForward)(
                 CudnnHandle(), &alpha, x_.get(), t.x, w_.get(), t.w, convolution_.get(), kForwardAlgorithms[0],
                 workspace, bytes, &beta, y_.get(), t.y, bias_.get(), t.bias, identity_.get(), y_.get(),
                 t.y) == CUDNN_STATUS_SUCCESS;
    }
    if (direction_ == Direction::kForward) {
      return Accepted(
          DOPPIO_CUDNN(cudnnConvolutionForward)(CudnnHandle(), &alpha, x_.get(), t.x, w_.get(), t.w, convolution_.get(),
                                                kForwardAlgorithms[algorithm], workspace, bytes, &beta, y_.get(), t.y),
          "cudnnConvolutionForward");
    }
    if (direction_ == Direction::kBackwardData) {
      return Accepted(DOPPIO_CUDNN(cudnnConvolutionBackwardData)(CudnnHandle(), &alpha, w_.get(), t.w, y_.get(), t.y,
                                                                 convolution_.get(), kDataAlgorithms[algorithm],
                                                                 workspace, bytes, &beta, x_.get(), t.x),
                      "cudnnConvolutionBackwardData");
    }
    return Accepted(DOPPIO_CUDNN(cudnnConvolutionBackwardFilter)(CudnnHandle(), &alpha, x_.get(), t.x, y_.get(), t.y,
                                                                 convolution_.get(), kFilterAlgorithms[algorithm],
                                                                 workspace, bytes, &beta, w_.get(), t.w),
                    "cudnnConvolutionBackwardFilter");
  }

 private:
  Direction direction_;
  Descriptor<cudnnTensorStruct> x_ =
      NewDescriptor(DOPPIO_CUDNN(cudnnCreateTensorDescriptor), DOPPIO_CUDNN(cudnnDestroyTensorDescriptor));
  Descriptor<cudnnTensorStruct> y_ =
      NewDescriptor(DOPPIO_CUDNN(cudnnCreateTensorDescriptor), DOPPIO_CUDNN(cudnnDestroyTensorDescriptor));
  Descriptor<cudnnTensorStruct> bias_ =
      NewDescriptor(DOPPIO_CUDNN(cudnnCreateTensorDescriptor), DOPPIO_CUDNN(cudnnDestroyTensorDescriptor));
  Descriptor<cudnnActivationStruct> identity_ =
      NewDescriptor(DOPPIO_CUDNN(cudnnCreateActivationDescriptor), DOPPIO_CUDNN(cudnnDestroyActivationDescriptor));
  Descriptor<cudnnFilterStruct> w_ =
      NewDescriptor(DOPPIO_CUDNN(cudnnCreateFilterDescriptor), DOPPIO_CUDNN(cudnnDestroyFilterDescriptor));
  Descriptor<cudnnConvolutionStruct> convolution_ =
      NewDescriptor(DOPPIO_CUDNN(cudnnCreateConvolutionDescriptor), DOPPIO_CUDNN(cudnnDestroyConvolutionDescriptor));
};

}  // namespace

std::unique_ptr<CudnnConvolution> DescribeToCudnn(const Convolution& c) {
  const int64_t largest = std::max(int64_t{c.InFrames()} * c.channels, int64_t{c.out_frames} * c.outputs) * c.sequences;
  if (largest > std::numeric_limits<int32_t>::max()) return nullptr;
  return std::make_unique<LegacyConvolution>(c);
}

// Its file has one name for all versions of CUDA, and it ends the process if it lacks the cuBLASLt of its own.
std::string WhyNoCudnn() {
  static const std::string why_not = []() -> std::string {
    if (!Cudnn()) return Cudnn().failure();
    const auto cuda = static_cast<int>(DOPPIO_CUDNN(cudnnGetCudartVersion)() / 1000);
    if (cuda > CUDART_VERSION / 1000) return fmt::format("cuDNN is for CUDA {}, which is newer than Doppio's", cuda);
    if (cuda == BlasMajorVersion()) return "";
    return NvidiaLibrary({"the cuBLASLt of cuDNN", {"libcublasLt.so"}, {cuda}, "DOPPIO_CUDNN_CUBLASLT_LIBRARY"})
        .failure();
  }();
  return why_not;
}

std::string CudnnVersion() {
  if (!WhyNoCudnn().empty()) return "no cuDNN";
  int major = 0;
  int minor = 0;
  CheckCudnn(DOPPIO_CUDNN(cudnnGetProperty)(MAJOR_VERSION, &major), "cudnnGetProperty");
  CheckCudnn(DOPPIO_CUDNN(cudnnGetProperty)(MINOR_VERSION, &minor), "cudnnGetProperty");
  return fmt::format("cuDNN {}.{}", major, minor);
}

}  // namespace doppio::cuda

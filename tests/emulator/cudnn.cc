// Stand-ins for the calls of cuDNN that need a card. Descriptors are the real library's, and are read back from it:
//
//   y(n, k, p, q) = sum over c, r, s of w(k, c, r, s) x(n, c, p u + r' dilation_h - pad_h, q v + s' dilation_w - pad_w)
//
// where r' and s' are r and s for cross-correlation, and run backward for convolution.

#include <cudnn.h>

#include <cstring>
#include <vector>

#include "emulator/emulator.h"

struct cudnnContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
};

namespace doppio::emulator {
namespace {

enum Pass { kForward, kBackwardData, kBackwardFilter };

struct Tensor {
  int n, c, h, w;

  size_t size() const { return static_cast<size_t>(n) * c * h * w; }
  size_t At(int i, int row, int col) const { return ((static_cast<size_t>(i) * h + row) * w + col) * c; }
};

struct Problem {
  Tensor x, w, y;
  int pad_h, pad_w, u, v, dilation_h, dilation_w;
  cudnnConvolutionMode_t mode;
  cudnnMathType_t math;
  bool bf16;
  const void* bias;
  size_t workspace;
};

// An NHWC filter needs packed NHWC tensors of its own type.
bool ReadPacked(cudnnTensorDescriptor_t descriptor, cudnnDataType_t filter_type, Tensor& t) {
  cudnnDataType_t type{};
  Tensor stride{};
  return cudnnGetTensor4dDescriptor(descriptor, &type, &t.n, &t.c, &t.h, &t.w, &stride.n, &stride.c, &stride.h,
                                    &stride.w) == CUDNN_STATUS_SUCCESS &&
         type == filter_type && stride.c == 1 && stride.w == t.c && stride.h == t.w * t.c &&
         stride.n == t.h * t.w * t.c;
}

cudnnStatus_t Read(cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
                   cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t y, int algorithm, Problem& p) {
  cudnnDataType_t filter_type{};
  cudnnDataType_t compute_type{};
  cudnnTensorFormat_t format{};
  Tensor out{};
  if (handle == nullptr ||
      cudnnGetFilter4dDescriptor(w, &filter_type, &format, &p.w.n, &p.w.c, &p.w.h, &p.w.w) != CUDNN_STATUS_SUCCESS ||
      cudnnGetConvolution2dDescriptor(convolution, &p.pad_h, &p.pad_w, &p.u, &p.v, &p.dilation_h, &p.dilation_w,
                                      &p.mode, &compute_type) != CUDNN_STATUS_SUCCESS ||
      cudnnGetConvolutionMathType(convolution, &p.math) != CUDNN_STATUS_SUCCESS ||
      cudnnGetConvolution2dForwardOutputDim(convolution, x, w, &out.n, &out.c, &out.h, &out.w) !=
          CUDNN_STATUS_SUCCESS) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  // Algorithms 0 and 1 of each pass are the implicit GEMMs, the only ones that take both NHWC and dilation.
  p.bf16 = filter_type == CUDNN_DATA_BFLOAT16;
  if (!ReadPacked(x, filter_type, p.x) || !ReadPacked(y, filter_type, p.y) || format != CUDNN_TENSOR_NHWC ||
      (filter_type != CUDNN_DATA_FLOAT && !p.bf16) || compute_type != CUDNN_DATA_FLOAT || algorithm > 1 ||
      !TheControls().supports_convolutions) {
    return CUDNN_STATUS_NOT_SUPPORTED;
  }
  if (out.n != p.y.n || out.c != p.y.c || out.h != p.y.h || out.w != p.y.w) return CUDNN_STATUS_BAD_PARAM;
  p.workspace = (p.w.size() + algorithm) * sizeof(float);
  return CUDNN_STATUS_SUCCESS;
}

// Adds the terms that join one place of x to one of y through one tap.
void AddTap(Pass pass, const Problem& p, size_t at_x, size_t at_y, int r, int s, std::vector<float>* tensors) {
  float* const x = &tensors[kBackwardData][at_x];
  for (int k = 0; k < p.w.n; ++k) {
    float* const w = &tensors[kBackwardFilter][p.w.At(k, r, s)];
    float& y = tensors[kForward][at_y + k];
    if (pass == kForward) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int c = 0; c < p.w.c; ++c) sum += w[c] * x[c];
      y += sum;
      continue;
    }
    float* const to = pass == kBackwardData ? x : w;
    const float* const from = pass == kBackwardData ? w : x;
#pragma omp simd
    for (int c = 0; c < p.w.c; ++c) to[c] += y * from[c];
  }
}

// `data` and `tensors` are indexed by the pass that has each as its result.
void Convolve(Pass pass, const Problem& p, float alpha, float beta, const void* const* data) {
  std::vector<float> tensors[] = {std::vector<float>(p.y.size()), std::vector<float>(p.x.size()),
                                  std::vector<float>(p.w.size())};
  const int bits = p.math == CUDNN_FMA_MATH ? 23 : 10;
  for (int t = 0; t < 3; ++t) {
    for (size_t i = 0; t != pass && i < tensors[t].size(); ++i)
      tensors[t][i] = Rounded(ReadElement(data[t], p.bf16, i), bits);
  }
  const bool flip = p.mode == CUDNN_CONVOLUTION;
  for (int place = 0; place < p.y.n * p.y.h * p.y.w; ++place) {
    const int n = place / p.y.w / p.y.h;
    const int row = place / p.y.w % p.y.h;
    const int col = place % p.y.w;
    for (int tap = 0; tap < p.w.h * p.w.w; ++tap) {
      const int r = tap / p.w.w;
      const int s = tap % p.w.w;
      const int h = row * p.u + (flip ? p.w.h - 1 - r : r) * p.dilation_h - p.pad_h;
      const int w = col * p.v + (flip ? p.w.w - 1 - s : s) * p.dilation_w - p.pad_w;
      if (h >= 0 && h < p.x.h && w >= 0 && w < p.x.w)
        AddTap(pass, p, p.x.At(n, h, w), p.y.At(n, row, col), r, s, tensors);
    }
  }
  for (size_t i = 0; i < tensors[pass].size(); ++i) {
    const float kept = beta == 0 ? 0 : beta * ReadElement(data[pass], p.bf16, i);
    const float bias = p.bias != nullptr ? ReadElement(p.bias, p.bf16, i % p.y.c) : 0;
    WriteElement(alpha * tensors[pass][i] + kept + bias, data[pass], p.bf16, i);
  }
}

cudnnStatus_t Run(Pass pass, cudnnHandle_t handle, const Problem& p, const void* alpha, const void* beta, const void* x,
                  const void* w, const void* y, void* workspace, size_t workspace_bytes) {
  if (!TheControls().runs_convolutions) return CUDNN_STATUS_NOT_SUPPORTED;
  if (workspace_bytes < p.workspace) return CUDNN_STATUS_BAD_PARAM;
  for (const void* data : {x, w, y, p.bias}) {
    if (reinterpret_cast<uintptr_t>(data) % 16 != 0) return CUDNN_STATUS_BAD_PARAM;
  }
  const float scale = *static_cast<const float*>(alpha) * PlantedFactor("convolution");
  const auto work = [=, keep = *static_cast<const float*>(beta)] {
    const size_t size = p.bf16 ? 2 : 4;
    if (!IsDeviceRange(x, p.x.size() * size) || !IsDeviceRange(w, p.w.size() * size) ||
        !IsDeviceRange(y, p.y.size() * size) || !IsDeviceRange(workspace, workspace_bytes)) {
      Fault("a tensor of a convolution is out of bounds, or freed");
    }
    ++TheControls().convolutions[pass];
    const void* const data[] = {y, x, w};
    std::memset(workspace, 0xFF, workspace_bytes);
    Convolve(pass, p, scale, keep, data);
  };
  EnqueueKernel(handle->stream, work, TheControls().convolution_milliseconds);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t Workspace(cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
                        cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t y, int algorithm,
                        size_t* bytes) {
  Problem problem{};
  const cudnnStatus_t status = Read(handle, x, w, convolution, y, algorithm, problem);
  if (status == CUDNN_STATUS_SUCCESS) *bytes = problem.workspace;
  return status;
}

}  // namespace
}  // namespace doppio::emulator

namespace em = doppio::emulator;

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  em::RefuseInCapture("an allocation");
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t x,
                                                      cudnnFilterDescriptor_t w,
                                                      cudnnConvolutionDescriptor_t convolution,
                                                      cudnnTensorDescriptor_t y, cudnnConvolutionFwdAlgo_t algorithm,
                                                      size_t* bytes) {
  return em::Workspace(handle, x, w, convolution, y, algorithm, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t handle, cudnnFilterDescriptor_t w,
                                                           cudnnTensorDescriptor_t dy,
                                                           cudnnConvolutionDescriptor_t convolution,
                                                           cudnnTensorDescriptor_t dx,
                                                           cudnnConvolutionBwdDataAlgo_t algorithm, size_t* bytes) {
  return em::Workspace(handle, dx, w, convolution, dy, algorithm, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t x,
                                                             cudnnTensorDescriptor_t dy,
                                                             cudnnConvolutionDescriptor_t convolution,
                                                             cudnnFilterDescriptor_t dw,
                                                             cudnnConvolutionBwdFilterAlgo_t algorithm, size_t* bytes) {
  return em::Workspace(handle, x, dw, convolution, dy, algorithm, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t x_descriptor,
                                      const void* x, cudnnFilterDescriptor_t w_descriptor, const void* w,
                                      cudnnConvolutionDescriptor_t convolution, cudnnConvolutionFwdAlgo_t algorithm,
                                      void* workspace, size_t bytes, const void* beta,
                                      cudnnTensorDescriptor_t y_descriptor, void* y) {
  em::Problem p{};
  const cudnnStatus_t status = em::Read(handle, x_descriptor, w_descriptor, convolution, y_descriptor, algorithm, p);
  return status != CUDNN_STATUS_SUCCESS ? status
                                        : em::Run(em::kForward, handle, p, alpha, beta, x, w, y, workspace, bytes);
}

cudnnStatus_t cudnnConvolutionBiasActivationForward(
    cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t x_descriptor, const void* x,
    cudnnFilterDescriptor_t w_descriptor, const void* w, cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionFwdAlgo_t algorithm, void* workspace, size_t bytes, const void* z_factor,
    cudnnTensorDescriptor_t z_descriptor, const void* z, cudnnTensorDescriptor_t bias_descriptor, const void* bias,
    cudnnActivationDescriptor_t activation, cudnnTensorDescriptor_t y_descriptor, void* y) {
  em::Problem p{.bias = bias};
  const cudnnStatus_t status = em::Read(handle, x_descriptor, w_descriptor, convolution, y_descriptor, algorithm, p);
  if (status != CUDNN_STATUS_SUCCESS) return status;
  em::Tensor row{};
  cudnnActivationMode_t mode{};
  cudnnNanPropagation_t nan{};
  double limit = 0;
  if (cudnnGetActivationDescriptor(activation, &mode, &nan, &limit) != CUDNN_STATUS_SUCCESS ||
      !em::ReadPacked(bias_descriptor, p.bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT, row) || row.c != p.y.c ||
      row.size() != static_cast<size_t>(row.c) || z != y || z_descriptor != y_descriptor) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  if (mode != CUDNN_ACTIVATION_IDENTITY || algorithm != CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM ||
      !em::TheControls().supports_epilogues) {
    return CUDNN_STATUS_NOT_SUPPORTED;
  }
  return em::Run(em::kForward, handle, p, alpha, z_factor, x, w, y, workspace, bytes);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha,
                                           cudnnFilterDescriptor_t w_descriptor, const void* w,
                                           cudnnTensorDescriptor_t dy_descriptor, const void* dy,
                                           cudnnConvolutionDescriptor_t convolution,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace, size_t bytes,
                                           const void* beta, cudnnTensorDescriptor_t dx_descriptor, void* dx) {
  em::Problem p{};
  const cudnnStatus_t status = em::Read(handle, dx_descriptor, w_descriptor, convolution, dy_descriptor, algorithm, p);
  if (status != CUDNN_STATUS_SUCCESS) return status;
  return em::Run(em::kBackwardData, handle, p, alpha, beta, dx, w, dy, workspace, bytes);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha,
                                             cudnnTensorDescriptor_t x_descriptor, const void* x,
                                             cudnnTensorDescriptor_t dy_descriptor, const void* dy,
                                             cudnnConvolutionDescriptor_t convolution,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm, void* workspace, size_t bytes,
                                             const void* beta, cudnnFilterDescriptor_t dw_descriptor, void* dw) {
  em::Problem p{};
  const cudnnStatus_t status = em::Read(handle, x_descriptor, dw_descriptor, convolution, dy_descriptor, algorithm, p);
  if (status != CUDNN_STATUS_SUCCESS) return status;
  return em::Run(em::kBackwardFilter, handle, p, alpha, beta, x, dw, dy, workspace, bytes);
}
